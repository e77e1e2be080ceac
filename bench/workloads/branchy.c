// A tiny program that does little but branch.
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) static unsigned steps_to_one(unsigned long n) {
  unsigned steps = 0;
  for (; n != 1; ++steps) {
    if (n % 2 == 0) {
      n /= 2;
    } else {
      n = 3 * n + 1;
      __asm__ volatile("");  // keeps this a branch
    }
  }
  return steps;
}

__attribute__((noinline)) static unsigned long common_divisor(unsigned long a, unsigned long b) {
  while (b != 0) {
    const unsigned long rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

int main(int argc, char** argv) {
  const unsigned long limit = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000;
  unsigned long total = 0;
  for (unsigned long n = 1; n < limit; ++n) total += common_divisor(n, steps_to_one(n) + 1);
  printf("%lu\n", total);
  return 0;
}
