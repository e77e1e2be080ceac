// The manual's "app": parses its input for a while, and has libwork.so's help if that is there.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) unsigned parse(const char* text) {
  unsigned sum = 0;
  for (; *text; ++text) {
    if (*text >= '0' && *text <= '9') {
      sum = 10 * sum + (*text - '0');
      __asm__ volatile("");  // keeps this a branch
    } else {
      sum ^= sum >> 3;
    }
  }
  return sum;
}

int main(int argc, char** argv) {
  static char text[4096];
  FILE* input = argc > 1 ? fopen(argv[1], "r") : NULL;
  if (!input || !fread(text, 1, sizeof text - 1, input)) return 1;
  void* library = dlopen("./libwork.so", RTLD_NOW);
  unsigned (*work)(const char*) = parse;
  if (library) work = dlsym(library, "parse");
  unsigned sum = 0;
  for (long round = atol(text); round > 0; --round) sum += (round % 2 ? work : parse)(text);
  printf("%u\n", sum);
  return 0;
}
