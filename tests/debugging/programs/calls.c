/* Nested, inlined and indirect calls that end in leaf(). With an argument, leaf() aborts. */

#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

int scale(int value, int factor);

volatile int sink;
static int fatal;

NOINLINE int leaf(int value) {
  if (fatal) abort();
  sink = value;
  return sink + 1;
}

INLINE int inner(int value) { return leaf(value * 2) + value; }

INLINE int outer(int value) {
  sink = value + 3;
  return inner(value + 1) ^ value;
}

/* The inlined call starts within five bytes of the entry, where the patch goes. */
INLINE void early(int value) { sink = value; }

NOINLINE int opening(int value) {
  early(value);
  int result = outer(value);
  return result + value;
}

NOINLINE static int looping(int count, const char* label) {
  int total = 0;
  int i;
  for (i = 0; i < count; ++i) {
    if (i % 3 == 2) {
      total += opening(i); /* break: call */
    } else if (i % 5 == 1) {
      total -= scale(i, label[0]);
    } else {
      sink = total; /* break: store */
    }
  }
  return total;
}

int (*volatile pointer)(int) = opening;

int main(int argc, char** argv) {
  fatal = argc > 1;
  int rounds = getenv("ROUNDS") ? atoi(getenv("ROUNDS")) : 12;
  int total = looping(rounds, argc > 2 ? argv[2] : "label");
  total += pointer(total);
  printf("total %d\n", total);
  return 0;
}
