// Every kind of branch and call, each a known number of times. Tests find lines by their comments.
#include <stdlib.h>

#define KEPT __attribute__((noinline, noclone))

volatile int rounds = 200;
volatile int sink;

KEPT int twice(int x) { return 2 * x; }
KEPT int thrice(int x) { return 3 * x; }
int (*volatile scalers[2])(int) = {twice, thrice};

KEPT int never_called(int x) {
  return x * sink;  // never
}

KEPT int tail_calls(int x) { return twice(x + 1); }
KEPT int jumps_away(int x) { return scalers[x & 1](x); }

KEPT void choose(int x) {
  switch (x % 20) {
#define CASE(n)               \
  case n:                     \
    sink = sink * (n + 3) + x; \
    sink ^= n;                \
    break;
    CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8)
    CASE(9) CASE(10) CASE(11) CASE(12) CASE(13) CASE(14) CASE(15) CASE(16) CASE(17)
  }
}

KEPT void quarter(int x) {
  if (x % 4 == 0) {
    sink += x;  // a quarter
  }
  if (x < 0) {
    sink = never_called(x);  // negative
  }
}

static inline __attribute__((always_inline)) void bump(int x) {
  sink += x;  // inlined
}

KEPT void spin(void) {
  for (int i = 0; i < rounds / 10; i++) {
    bump(i);  // in the loop
  }
}

int main(int argc, char** argv) {
  if (argc > 1) rounds = atoi(argv[1]);
  for (int i = 0; i < rounds; i++) {
    choose(i);
    quarter(i);
    sink += scalers[i & 1](i) + tail_calls(i) + jumps_away(i);
    if (i % 2 == 0) spin();
    if (i % 50 == 0) sink += rand();
  }
  return 0;
}
