#include "marks.h"

void run_cold(void);

__attribute__((noinline)) static void work(unsigned value) {
  if (value < 100) {
    seldom();
  } else {
    often();
  }
  sink = value;
}

int main(void) {
  for (int i = 0; i < ROUNDS; ++i) {
    work(roll());
    if (i % 2 == 0) run_cold();
  }
  return 0;
}
