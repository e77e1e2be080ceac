// Thread-local variables of a shared library, whose access sequences the linker cannot relax.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

__thread long exported = 5;
static __thread long first = 7, second;

__attribute__((noinline)) static long step(long a, long b) {
  if (a % 3 == 0) second += first++ ^ b;
  return a * exported + b;
}

static void* sum(void* rounds) {
  long total = 0;
  for (long round = 0; round < (long)rounds; round++) {
    total = step(round, total) % 1000003;
    exported += round & 1;
  }
  printf("%ld %ld %ld %ld\n", total, exported, first, second);
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, sum, (void*)atol(argv[1]));
  pthread_join(thread, NULL);
  sum((void*)100);
  return 0;
}
