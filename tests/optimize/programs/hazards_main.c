// Usage: hazards ROUNDS [NAME]. With no name it trains: it runs all but the checks that must stay
// out of the profile.
#define _GNU_SOURCE
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef unsigned Function(unsigned);
Function exported;
#pragma GCC visibility push(hidden)
Function survives_assertion, steps_over_trap, jumps_by_short_offset, enters_padding, tiny,
    faults_beside_switch, faults_between_labels, faults_in_section, finds_data_by_thunk,
    passes_inline_argument, offsets_table_target, reads_constants, is_inspected, inspects_code,
    follows_false_call;
void *returns_label(unsigned), leaves_handler(void);
extern char known_fault[], end_of_faults[], __start_guarded[], __stop_guarded[];
extern void* const labels[2];
extern Function* const into_exported;
#pragma GCC visibility pop

static void on_trap(int signal, siginfo_t* info, void* context) {
  ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

static void on_fault(int signal, siginfo_t* info, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  char* pc = (char*)registers[REG_RIP];
  registers[REG_RAX] = pc == known_fault                                          ? 11
                       : pc >= (char*)faults_between_labels && pc < end_of_faults ? 22
                       : pc >= __start_guarded && pc < __stop_guarded             ? 33
                                                                                  : 0;
  registers[REG_RIP] += 2;
}

static volatile int depth;

static void count_frames(int signal) {
  void* frames[32];
  depth = backtrace(frames, 32);
}

static unsigned unwinds_own_signal_frame(unsigned x) {
  const long has_restorer = 0x4000000;
  const long action[4] = {(long)count_frames, has_restorer, (long)leaves_handler};
  syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8);
  if (x == 1) raise(SIGUSR1);
  return depth;
}

static unsigned compares_label(unsigned x) { return returns_label(x) == labels[x % 2]; }
static unsigned enters_past_export(unsigned x) { return exported(x) + into_exported(x); }

#define CHECK(function) {#function, function}
static const struct {
  const char* name;
  Function* function;
} checks[] = {
    CHECK(survives_assertion),
    CHECK(steps_over_trap),
    CHECK(jumps_by_short_offset),
    CHECK(enters_padding),
    CHECK(tiny),
    CHECK(faults_beside_switch),
    CHECK(faults_between_labels),
    CHECK(faults_in_section),
    CHECK(finds_data_by_thunk),
    CHECK(passes_inline_argument),
    CHECK(offsets_table_target),
    CHECK(compares_label),
    CHECK(reads_constants),
    CHECK(is_inspected),
    CHECK(inspects_code),
    CHECK(enters_past_export),
    CHECK(unwinds_own_signal_frame),
    CHECK(follows_false_call),
};

int main(int argc, char** argv) {
  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  if (argc > 2) alarm(5);
  for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
    if (argc > 2 ? strcmp(argv[2], checks[i].name) : checks[i].function == inspects_code) continue;
    const int rounds = checks[i].function == unwinds_own_signal_frame ? 8 : atoi(argv[1]);
    unsigned long sum = 0;
    for (int round = 0; round < rounds; round++) {
      sum = sum * 3 + checks[i].function(round % (argc > 2 ? 8 : 5));
    }
    printf("%s %lu\n", checks[i].name, sum);
  }
  return 0;
}
