// Single-steps a command, and writes the address of every instruction that it runs.
//
//   stepper OUTPUT COMMAND...
//
// The steps begin at the command's first SIGUSR1, which is not delivered.
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const pid_t child = fork();
  if (child == 0) {
    ptrace(PTRACE_TRACEME, 0, 0, 0);
    execv(argv[2], argv + 2);
    _exit(127);
  }
  int status;
  while (waitpid(child, &status, 0) == child && WIFSTOPPED(status) && WSTOPSIG(status) != SIGUSR1) {
    ptrace(PTRACE_CONT, child, 0, 0);
  }
  FILE* output = fopen(argv[1], "wb");
  while (WIFSTOPPED(status)) {
    const long address = ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip), 0);
    fwrite(&address, sizeof address, 1, output);
    ptrace(PTRACE_SINGLESTEP, child, 0, 0);
    waitpid(child, &status, 0);
  }
  fclose(output);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
