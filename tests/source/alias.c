/* The profiled build has one function under two names. With SEPARATE, each has its own body. */

#include "marks.h"

__attribute__((noinline)) void first_name(unsigned value) {
  if (value < 100) {
    seldom();
  } else {
    often();
  }
  sink = value;
}

#ifdef SEPARATE
__attribute__((noinline)) void second_name(unsigned value) {
  if (value < 101) {
    seldom();
  } else {
    often();
  }
  sink = value;
}
#else
void second_name(unsigned value) __attribute__((alias("first_name")));
#endif

int main(void) {
  for (int i = 0; i < ROUNDS; ++i) {
    first_name(roll());
    second_name(roll());
  }
  return 0;
}
