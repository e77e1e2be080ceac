// Two releases of a small interpreter: -DNEXT gives the later one.
#include <stdio.h>
#include <stdlib.h>

#define FUNCTION __attribute__((noipa))

#ifdef NEXT
#define checksum digest
#endif

static volatile unsigned sink;
static unsigned cells[64];

#ifdef NEXT
FUNCTION unsigned clamp(unsigned x) { return x > 1000000 ? x % 1000 : x; }
#endif

FUNCTION void complain(const char* what) { fprintf(stderr, "%s\n", what); }

// Two functions that only their callers tell apart.
FUNCTION unsigned often(unsigned x) { return x % 5 == 0 ? sink : x * 3; }
FUNCTION unsigned seldom(unsigned x) { return x % 5 == 0 ? sink : x * 3; }

FUNCTION unsigned checksum(unsigned count) {
  unsigned sum = 0;
  for (unsigned i = 0; i < count; ++i) sum = cells[i] & 1 ? sum * 31 + cells[i] : sum ^ sink;
  return sum;
}

FUNCTION unsigned add(unsigned x) { return x + 7; }
FUNCTION unsigned rotate(unsigned x) { return x << 3 | x >> 29; }
static unsigned (*volatile hooks[])(unsigned) = {add, add, add, rotate};

FUNCTION unsigned step(unsigned operation, unsigned x) {
#ifdef NEXT
  if (operation > 100) complain("no such operation");
#endif
  switch (operation) {
    case 0:
      return often(x) + often(x + 1);
    case 1:
      return checksum(x % 8) + 1;
    case 2:
      if (x % 16 == 2) return seldom(x) - 1;
      return x / 3;
    case 3:
      cells[x % 64] += x;
#ifdef NEXT
      x = clamp(x);
#endif
      return cells[x * 7 % 64];
    case 4:
      return hooks[x / 7 % 4](x) ^ 5;
    case 5:
      while (x % 4 != 0) sink = ++x;
      return x;
    default:
      if (x == 0xdeadbeef) complain("impossible value");
      return sink;
  }
}

int main(int argc, char** argv) {
  const unsigned rounds = argc > 1 ? atoi(argv[1]) : 1000;
  unsigned total = 0;
  for (unsigned x = 0; x < rounds; ++x) total += step(x % 7, x);
  printf("%u\n", total);
}
