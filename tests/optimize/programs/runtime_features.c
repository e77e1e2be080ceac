// Ifuncs, a restartable sequence, TLS, thread cancellation, contexts and vfork.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/rseq.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

__thread long per_thread = 5;

__attribute__((target_clones("avx2", "default"))) long sum_of_squares(int count) {
  long sum = 0;
  for (int i = 0; i < count; i++) sum += i * i + per_thread;
  return sum;
}

// Spins until a signal makes the kernel abort the sequence, which it does only at these addresses.
__attribute__((noinline)) static int spin_until_aborted(void) {
  struct rseq* area = (struct rseq*)((char*)__builtin_thread_pointer() + __rseq_offset);
  __asm__ goto(
      ".pushsection __rseq_cs, \"aw\"; .balign 32; 3: .long 0, 0; .quad 1f, 2f - 1f, 4f\n"
      ".popsection; mov $2000000000, %%ecx; lea 3b(%%rip), %%rax; mov %%rax, %0\n"
      "1: dec %%ecx; jnz 1b; 2:\n"
      ".pushsection __rseq_failure, \"ax\"; .byte 0x0f, 0xb9, 0x3d; .long 0x53053053\n"
      "4: jmp %l[aborted]; .popsection" ::"m"(area->rseq_cs)
      : "rax", "rcx", "memory"
      : aborted);
  return 0;
aborted:
  return 1;
}

static void ignore(int signal) {}
static void say(void* text) { puts(text); }

static void* wait_for_cancel(void* unused) {
  pthread_cleanup_push(say, "cancelled");
  for (;;) pause();
  pthread_cleanup_pop(0);
}

static ucontext_t outer, inner;

static void visit(void) {
  puts("inner");
  swapcontext(&inner, &outer);
  puts("inner again");
}

int main(int argc, char** argv) {
  long sum = 0;
  for (int round = atoi(argv[1]); round > 0; round--) sum += sum_of_squares(round % 1000);
  printf("%ld\n", sum);

  pthread_t thread;
  pthread_create(&thread, NULL, wait_for_cancel, NULL);
  pthread_cancel(thread);
  pthread_join(thread, NULL);

  static char stack[1 << 16];
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  inner.uc_link = &outer;
  makecontext(&inner, visit, 0);
  swapcontext(&outer, &inner);
  swapcontext(&outer, &inner);

  int status = 0;
  if (vfork() == 0) _exit(7);
  wait(&status);
  printf("child %d\n", WEXITSTATUS(status));

  signal(SIGALRM, ignore);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  printf("aborted %d\n", spin_until_aborted());
  return 0;
}
