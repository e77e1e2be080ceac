// Calls of every shape that inlining treats apart. With a second argument, the rare paths run too.
#include <alloca.h>
#include <execinfo.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

long keeps_scratch(long), keeps_scratch_deeply(long), passes_scratch(long), reads_carry(long);
long wasteful(long), jumps_by_return(long), replaces_return_address(long);
long sets_low_halves(long), hands_all_on(long), passes_all_to_a_rare_target(long);
long keeps_red_zone(long), lends_frame(long);
void switch_stacks(void** save, void* load);

static volatile int rare;
static jmp_buf escape;

APART static void empty(void) { __asm__ volatile(""); }

APART static long leaf(long x) { return rare && x % 7 == 0 ? x * x / (rare + 2) : x ^ 21; }

APART long on_stack(long a, long b, long c, long d, long e, long f, long g, long h) {
  return a + b + c + d + e + f + 3 * g + 5 * h;
}

APART static long frames(long x) {
  void* addresses[16];
  return rare && x % 50 == 0 ? backtrace(addresses, 16) : 0;
}

APART static long inner(long x) {
  if (rare && x % 31 == 0) longjmp(escape, 1);
  return leaf(x + 1) + frames(x);
}

APART static long outer(long x) { return inner(x) * 3 + leaf(x); }

APART static long trampoline(long x) { return outer(x + 2); }

APART static long grows_stack(long x) {
  volatile char* bytes = alloca(x % 64 + 1);
  bytes[x % 64] = (char)x;
  return bytes[x % 64] + leaf(x);
}

APART static long by_case(long x) {
  switch (rare ? x % 8 : x % 4) {
    case 0: return x + 1;
    case 1: return x * 5;
    case 2: return x >> 1;
    case 3: return leaf(x) - 1;
    case 4: return x - 9;
    case 5: return -x;
    default: return 4;
  }
}

APART static long usual(long x) { return x + 100; }
APART static long unusual(long x) { return x - 100; }
static long (*volatile choices[])(long) = {usual, unusual};

APART static long forwards(long x) { return choices[0](x); }

static void *main_stack, *other_stack;
static long ticks;

static void coroutine(void) {
  for (;; ++ticks) switch_stacks(&other_stack, main_stack);
}

APART static long step(long x) {
  empty();
  switch_stacks(&main_stack, other_stack);
  long sum = choices[rare && x % 3 == 0](x) + forwards(x) + grows_stack(x) + by_case(x);
  sum += on_stack(x, 1, 2, 3, 4, 5, x + 6, x + 7) + trampoline(x);
  sum += keeps_scratch(x) + keeps_scratch_deeply(x) + passes_scratch(x) + reads_carry(x);
  sum += sets_low_halves(x) + hands_all_on(x) + passes_all_to_a_rare_target(x);
  sum += keeps_red_zone(x) + lends_frame(x);
  return sum + jumps_by_return(x) + replaces_return_address(x) + wasteful(x) + ticks;
}

int main(int count, char** words) {
  static void* stack[1024] __attribute__((aligned(16)));
  stack[1022] = (void*)coroutine;
  other_stack = &stack[1016];
  rare = count > 2;
  volatile unsigned long hash = 0;
  for (volatile long x = 0, end = atol(words[1]); x < end; ++x) {
    if (setjmp(escape) == 0) hash = hash * 31 + step(x);
  }
  printf("%lx\n", hash);
}
