#include "marks.h"

typedef unsigned Handler(unsigned);

static unsigned usual(unsigned value) { return value * 3 + sink; }
static unsigned unusual(unsigned value) { return value * 5 - sink; }
Handler* handlers[] = {usual, unusual};

__attribute__((noinline)) void choose(unsigned value) {
  if (value < 100) {
    seldom();
  } else {
    often();
  }
  if (sink == 5000) {
    never();
  }
  sink = value;
}

__attribute__((noinline)) void dispatch(unsigned value) { sink = handlers[value < 50](value); }

int main(void) {
  for (int i = 0; i < ROUNDS; ++i) {
    choose(roll());
    dispatch(roll());
  }
  return 0;
}
