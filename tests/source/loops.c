#include "marks.h"

#define LENGTH 64

unsigned numbers[LENGTH];

/* The compiler unrolls this loop, so its code runs fewer times than its source. */
__attribute__((noinline)) void unrolled(unsigned* restrict values, int length) {
  before_loop();
#pragma GCC unroll 4
  for (int i = 0; i < length; ++i) {
    in_loop();
    values[i] += 1;
  }
}

/* At -O3 the compiler makes one copy of this loop for each value of `mode`. */
__attribute__((noinline)) void cloned(int mode, int length) {
  for (int i = 0; i < length; ++i) {
    if (mode) {
      often();
    } else {
      seldom();
    }
    in_every_copy();
  }
}

int main(int count, char** arguments) {
  (void)arguments;
  for (int i = 0; i < ROUNDS / 20; ++i) {
    unrolled(numbers, LENGTH / 2 + count - 1);
    cloned(roll() < 750, 15 + count);
  }
  return 0;
}
