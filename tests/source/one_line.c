/* The `if` and the `for` each have several blocks on one line, which GCC 12 cannot tell apart. */

#include "marks.h"

/* clang-format off */
__attribute__((noinline)) void guard(unsigned value) {
  sink = value;
  if (value < 100) seldom();
  often();
  sink = value;
}

__attribute__((noinline)) void repeat(int length) {
  before_loop();
  for (int i = 0; i < length; ++i) in_loop();
  sink = 0;
}
/* clang-format on */

int main(int count, char** arguments) {
  (void)arguments;
  for (int i = 0; i < ROUNDS / 8; ++i) {
    guard(roll());
    repeat(15 + count);
  }
  return 0;
}
