#include <stdio.h>
#include <sys/sdt.h>

/* The probe is the first instruction, where the entry patch goes. */
__attribute__((noinline)) long first(long value) {
  DTRACE_PROBE1(sample, first, value);
  return value * value + value / 3;
}

__attribute__((noinline)) long branching(long count) {
  long total = 0;
  for (long i = 0; i < count; ++i) {
    if (i % 2) {
      DTRACE_PROBE2(sample, odd, i, total);
      total += first(i);
    } else {
      total ^= i;
    }
  }
  return total;
}

long (*volatile pointer)(long) = first;

int main(int argc, char** argv) {
  printf("total %ld\n", pointer(branching(argc + 6)));
  return 0;
}
