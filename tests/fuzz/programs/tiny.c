// As many shapes of code as fit in a few hundred bytes, since small inputs are fuzzed faster.
#include <stdlib.h>
#ifdef __x86_64__
#include <sys/sdt.h>
#else
#define DTRACE_PROBE1(provider, name, argument)
#endif

struct pair {
  int left, right;
};

static __thread int depth;

static inline int mix(struct pair pair) { return pair.left * 31 + pair.right; }

__attribute__((noinline)) static int choose(unsigned kind, int value) {
  switch (kind) {
    case 0: return value + 1;
    case 1: return value * 7;
    case 2: return mix((struct pair){value, 2});
    case 3: return value >> 2;
    case 4: return -value;
    case 9: abort();
    default: return depth++;
  }
}

__attribute__((noinline)) static int interpret(int code) {
  static void* const labels[] = {&&add, &&end};
  int sum = 0;
add:
  sum += code;
  code /= 2;
  goto* labels[code == 0];
end:
  return sum;
}

int (*volatile chosen)(int) = interpret;

int main(int argc, char** argv) {
  int sum = 0;
  for (int round = argc > 1 ? atoi(argv[1]) : 9; round > 0; --round) {
    DTRACE_PROBE1(tiny, round, sum);
    sum += choose(round % 7, sum & 0xff) + chosen(round & 15);
  }
  return sum == 1;
}
