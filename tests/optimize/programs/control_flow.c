// Switches, computed gotos, cold fragments, tail calls, calls that do not return, longjmp,
// function pointers and signals. The argument picks a mix of paths, so that a run can take
// paths that training never did.
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

static unsigned long sum;
static jmp_buf escape;
static __thread unsigned long per_thread;

static unsigned next_random(unsigned* state) {
  return (*state = *state * 1103515245 + 12345) >> 16;
}

KEEP __attribute__((cold)) static void rare(unsigned value) { sum ^= value * 977; }

KEEP unsigned dense_switch(unsigned key, unsigned x) {
  switch (key) {
    case 0:
      return x + 1;
    case 1:
      return x * 3;
    case 2:
      return x ^ 0x55;
    case 3:
      return x >> 1;
    case 4:
      rare(x);
      return x - 7;
    case 5:
      return x << 2;
    case 6:
      return ~x;
    case 7:
      return x / 3;
    default:
      return 9;
  }
}

KEEP unsigned unchecked_switch(unsigned key, unsigned x) {
  switch (key) {
    case 0:
      return x + 11;
    case 1:
      return x * 13;
    case 2:
      return x ^ 0x17;
    case 3:
      return x >> 3;
    case 4:
      return x % 19;
    case 5:
      return x << 5;
    default:
      __builtin_unreachable();
  }
}

KEEP unsigned switch_in_loop(const unsigned char* keys, int count) {
  unsigned x = 1;
  for (int i = 0; i < count; i++) {
    switch (keys[i]) {
      case 0:
        x += dense_switch(i % 9, x);
        break;
      case 1:
        x *= 5;
        break;
      case 2:
        x ^= i;
        break;
      case 3:
        x -= 3;
        break;
      case 4:
        rare(x);
        x += 2;
        break;
      case 5:
        x |= 64;
        break;
      case 200:
        abort();
    }
  }
  return x;
}

KEEP unsigned interpret(const unsigned char* code) {
  static const void* const labels[] = {&&add, &&multiply, &&shift, &&flip, &&inspect, &&stop};
  unsigned x = 7;
  const void* current;
#define DISPATCH goto*(current = labels[*code++])
  DISPATCH;
add:
  x += 3;
  DISPATCH;
multiply:
  x *= 7;
  DISPATCH;
shift:
  x >>= 1;
  DISPATCH;
flip:
  x = ~x;
  DISPATCH;
inspect: {
  const void* volatile seen = current;
  x += seen == &&inspect ? 100 : 200;
  DISPATCH;
}
stop:
  return x;
}

KEEP unsigned plain_interpret(const unsigned char* code) {
  static const void* const labels[] = {&&add, &&multiply, &&shift, &&flip, &&call, &&stop};
  unsigned x = 5;
  goto* labels[*code++];
add:
  x += 9;
  goto* labels[*code++];
multiply:
  x *= 11;
  goto* labels[*code++];
shift:
  x >>= 2;
  goto* labels[*code++];
flip:
  x = -x;
  goto* labels[*code++];
call:
  x = dense_switch(x % 4, x);
  goto* labels[*code++];
stop:
  return x;
}

KEEP unsigned is_odd(unsigned n);
KEEP unsigned is_even(unsigned n) { return n == 0 ? 1 : is_odd(n - 1); }
KEEP unsigned is_odd(unsigned n) { return n == 0 ? 0 : is_even(n - 1); }

KEEP __attribute__((noreturn)) static void bail_out(int code) { longjmp(escape, code); }

KEEP void descend(int depth, int limit) {
  if (depth == limit) bail_out(depth + 1);
  per_thread += depth;
  if (depth < 6) descend(depth + 1, limit);
  sum += depth;
}

KEEP int frames_below(int depth) {
  void* frames[64];
  volatile int count = depth == 0 ? backtrace(frames, 64) : frames_below(depth - 1);
  return count;
}

KEEP unsigned twin_a(unsigned x) { return x * 31 + sum; }
KEEP unsigned twin_b(unsigned x) { return x * 31 + sum; }
unsigned (*volatile twins[])(unsigned) = {twin_a, twin_b, is_even};

KEEP static int compare(const void* a, const void* b) {
  return *(const unsigned char*)a - *(const unsigned char*)b;
}

static void on_signal(int number) { sum += number + frames_below(1); }

int main(int argc, char** argv) {
  const int rounds = atoi(argv[1]);
  const unsigned variety = argc > 2 ? atoi(argv[2]) : 3;
  static unsigned state = 1;
  signal(SIGUSR1, on_signal);
  for (volatile int round = 0; round < rounds; round++) {
    unsigned char keys[33];
    for (int i = 0; i < 32; i++) keys[i] = next_random(&state) % variety % 5;
    keys[32] = 5;
    sum += switch_in_loop(keys, 33) + interpret(keys) + plain_interpret(keys);
    sum += dense_switch(next_random(&state) % variety, round);
    sum += unchecked_switch(next_random(&state) % variety % 6, round);
    sum += twins[round % 3](round % 17);
    sum += (twins[0] == twin_a) + 2 * (twins[1] == twin_a) + 4 * (twins[2] == is_even);
    if (setjmp(escape) == 0) descend(0, 9 - next_random(&state) % variety);
    if (round % 64 == 0) sum += frames_below(round % 5);
    if (round % 256 == 0) raise(SIGUSR1);
    if (round % 16 == 0) qsort(keys, 32, 1, compare);
    sum = sum * 3 + keys[7];
  }
  printf("%lu %lu\n", sum, per_thread);
  return 0;
}
