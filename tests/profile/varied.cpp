// Control flow of every kind that counts must be laid over: a jump table, direct, indirect and
// tail calls, recursion, a cold fragment and exceptions.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#define FUNCTION extern "C" __attribute__((noipa))

static volatile unsigned sink;

FUNCTION unsigned twice(unsigned x) { return 2 * x; }
FUNCTION unsigned halve(unsigned x) { return x % 2 == 0 ? x / 2 : twice(x + 1); }
FUNCTION unsigned depth(unsigned x) { return x < 2 ? x : depth(x / 2) ^ depth(x / 7); }
FUNCTION __attribute__((cold)) void note(unsigned x) { sink = x; }
static __attribute__((noipa)) unsigned local(unsigned x) { return x % 3 == 0 ? twice(x) + 1 : x; }

FUNCTION unsigned pick(unsigned x) {
  switch (x % 7) {
    case 0:
      return twice(x) + 1;
    case 1:
      return halve(x);
    case 2:
      return depth(x % 64) * 3;
    case 3:
      return local(x) - 5;
    case 4:
      note(x);
      return sink + 2;
    case 5:
      return x * x;
    default:
      return x ^ sink;
  }
}

FUNCTION unsigned risky(unsigned x) {
  if (x % 1024 == 0) throw std::range_error("round number");
  return x;
}

FUNCTION unsigned guarded(unsigned x) {
  try {
    return risky(x) + 1;
  } catch (const std::range_error&) {
    return 0;
  }
}

int main(int argc, char** argv) {
  unsigned (*const steps[])(unsigned) = {twice, halve, pick, pick};
  const unsigned rounds = argc > 1 ? std::atoi(argv[1]) : 1000;
  unsigned total = 0;
  for (unsigned x = 0; x < rounds; ++x) total += steps[x % 4](x) + guarded(x);
  std::printf("%u\n", total);
}
