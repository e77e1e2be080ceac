// Calls tick() a known number of times, in the way that the first argument names.
#define _GNU_SOURCE
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long odd_ones;

__attribute__((noipa)) void odd(void) { odd_ones++; }
void (*volatile call_odd)(void) = odd;

__attribute__((noipa)) void tick(long number) {
  if (number % 2 != 0) call_odd();
}

__attribute__((noipa)) void* work(void* count) {
  for (long number = 0; number < (long)count; number++) tick(number);
  return NULL;
}

__attribute__((noipa)) pid_t fork_by_tail_call(void) { return fork(); }

static void describe_process(void) {
  DIR* descriptors = opendir("/proc/self/fd");
  for (struct dirent* entry; (entry = readdir(descriptors));) puts(entry->d_name);
  FILE* status = fopen("/proc/self/status", "r");
  for (char line[256]; fgets(line, sizeof line, status);) {
    if (strncmp(line, "Sig", 3) == 0 && line[3] != 'Q') fputs(line, stdout);
  }
  for (char** variable = environ; *variable; variable++) puts(*variable);
}

int main(int argc, char** argv) {
  const char* way = argv[1];
  void* count = (void*)atol(argv[2]);
  pthread_t threads[3];
  const int has_threads = strcmp(way, "threads") == 0;
  for (int i = 0; has_threads && i < 3; i++) pthread_create(&threads[i], NULL, work, count);
  if (strcmp(way, "fork") == 0 && chdir("/") == 0) {
    fork();
    fork_by_tail_call();
  }

  work(count);

  for (int i = 0; has_threads && i < 3; i++) pthread_join(threads[i], NULL);
  while (wait(NULL) > 0) continue;
  if (strcmp(way, "_exit") == 0) _exit(0);
  if (strcmp(way, "exec") == 0) execl(argv[0], argv[0], "return", argv[2], NULL);
  if (strcmp(way, "crash") == 0) *(volatile int*)0 = 0;
  if (strcmp(way, "kill") == 0) raise(SIGKILL);
  if (strcmp(way, "describe") == 0) describe_process();
  if (strcmp(way, "serve") == 0) {
    puts("ready");
    fflush(stdout);
    getchar();
    work((void*)__LONG_MAX__);
  }
  return 0;
}
