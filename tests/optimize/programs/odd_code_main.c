#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>

typedef unsigned Function(unsigned);
Function loops_near_entry, entered_past_start, enters_past_start, falls_through, fallen_into,
    counts_with_rcx, uses_carry, overlapping_tables, reads_own_constants, finds_own_address,
    has_known_label;
unsigned flags_across_table(unsigned index, int value);
extern const unsigned char table_typed_as_function[12];

__attribute__((noinline)) unsigned has_probe(unsigned x) {
  DTRACE_PROBE1(odd, value, x);
  return x * x + 1;
}

Function* volatile functions[] = {
    loops_near_entry, entered_past_start,  falls_through,     fallen_into,     counts_with_rcx,
    uses_carry,       reads_own_constants, finds_own_address, has_known_label, has_probe};

int main(int argc, char** argv) {
  unsigned long sum = 0;
  for (int round = atoi(argv[1]); round > 0; round--) {
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
      sum = sum * 3 + functions[i](round % 7);
    }
    sum += flags_across_table(round % 2, round % 23) + overlapping_tables(round % 2);
    sum += table_typed_as_function[round % 12];
    if (argc > 2) sum += enters_past_start(round);
  }
  printf("%lu\n", sum);
  return 0;
}
