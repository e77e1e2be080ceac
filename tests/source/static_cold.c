/* Has a static function of the same name as static_hot.c's, whose branch goes the other way. */

#include "marks.h"

__attribute__((noinline)) static void work(unsigned value) {
  if (value < 900) {
    often();
  } else {
    seldom();
  }
  sink = value;
}

void run_cold(void) { work(roll()); }
