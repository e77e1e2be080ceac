#include <stdio.h>
#include <stdlib.h>

unsigned run(long rounds);

int main(int argc, char** argv) {
  printf("%u\n", run(argc > 1 ? atol(argv[1]) : 1000));
  return 0;
}
