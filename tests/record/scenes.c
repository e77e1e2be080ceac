// Small programs that a recorder could disturb or lose sight of. Each exits with 0 if all was well.
//
//   scenes NAME [ARGUMENT...]
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define CHECK(condition) \
  if (!(condition)) fprintf(stderr, "failed: %s (errno %d)\n", #condition, errno), exit(1)

static char** arguments;

static double milliseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

#define WORKER(name)                                                     \
  __attribute__((noipa)) void name(double duration) {                    \
    const double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + duration; \
    while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < end) {                \
      for (volatile int i = 0; i < 100000; ++i) continue;                \
    }                                                                    \
  }
WORKER(work)
WORKER(work_in_thread)
WORKER(work_in_child)

static void spin(void) { work(atof(arguments[0])); }

static void* thread_main(void* unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  work_in_thread(30);
  return unused;
}

static void* exec_from_thread(void* unused) {
  execl("/proc/self/exe", "scenes", "spin", "30", NULL);
  return unused;
}

static void family(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) pthread_create(&threads[i], NULL, thread_main, NULL);
  if (fork() == 0) work_in_child(30), _exit(0);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
  int status;
  CHECK(wait(&status) > 0 && status == 0);
  pthread_create(&threads[0], NULL, exec_from_thread, NULL);
  pause();
}

static void plugins(void) {
  for (char** path = arguments; *path != NULL; ++path) {
    void* library = dlopen(*path, RTLD_NOW);
    void (*run)(long) = dlsym(library, "plugin_work");
    printf("%p\n", run);
    run(100000000);
    dlclose(library);
  }
}

// Runs one loop, overwrites it with a longer one, and runs that.
static void generated(void) {
  const char* loops[] = {"\x48\xff\xcf\x75\xfb\xc3", "\x90\x48\xff\xcf\x75\xfa\xc3"};
  char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
  printf("%p\n", code);
  for (int i = 0; i < 2; ++i) ((void (*)(long))strcpy(code, loops[i]))(100000000);
}

static volatile sig_atomic_t signals_seen;
static void count_signal(int signal) { signals_seen += signal != 0; }

static void skip_two_bytes(int signal, siginfo_t* info, void* context) {
  count_signal(signal * (info != NULL));
  ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

static void faults(void) {
  const struct sigaction action = {.sa_sigaction = skip_two_bytes, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL), sigaction(SIGFPE, &action, NULL);
  sigaction(SIGILL, &action, NULL);
  for (int i = 0; i < 900; ++i) {
    for (volatile int j = 0; j < 50000; ++j) continue;
    if (i % 3 == 0) __asm__ volatile("mov (%%rcx), %%eax" ::"c"(8L) : "eax");
    if (i % 3 == 1) __asm__ volatile("div %%ecx" ::"c"(0) : "eax", "edx");
    if (i % 3 == 2) __asm__ volatile("ud2");
  }
  CHECK(signals_seen == 900);
}

static void busy_waits(void) {
  const int queue = epoll_create1(0);
  struct epoll_event event;
  for (int i = 0; i < 150; ++i) {
    work(0.3);
    CHECK(epoll_wait(queue, &event, 1, 1) == 0);
  }
}

static void child_exits_during_wait(void) {
  struct epoll_event event;
  if (fork() == 0) usleep(30000), _exit(0);
  CHECK(epoll_wait(epoll_create1(0), &event, 1, 200) == 0);
}

static void timeout_amid_ignored_signals(void) {
  signal(SIGALRM, SIG_IGN);
  const pid_t parent = getpid(), pest = fork();
  while (pest == 0 && kill(parent, SIGALRM) == 0) usleep(5000);
  if (pest == 0) _exit(0);
  struct epoll_event event;
  const double start = milliseconds(CLOCK_MONOTONIC);
  const int result = epoll_wait(epoll_create1(0), &event, 1, 150);
  kill(pest, SIGKILL);
  CHECK(result == 0 && milliseconds(CLOCK_MONOTONIC) - start >= 150);
}

static void handled_signal_interrupts(void) {
  signal(SIGALRM, count_signal);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
  struct epoll_event event;
  CHECK(epoll_wait(epoll_create1(0), &event, 1, 60000) == -1 && errno == EINTR);
}

static void child_exits_during_write(void) {
  static int sent[1 << 18], received[1 << 18];
  for (int i = 0; i < 1 << 18; ++i) sent[i] = i;
  int ends[2], status;
  CHECK(pipe(ends) == 0);
  const pid_t reader = fork();
  if (reader == 0) {
    usleep(200000), close(ends[1]);
    _exit(!fread(received, sizeof received, 1, fdopen(ends[0], "r")) ||
          memcmp(sent, received, sizeof sent) != 0);
  }
  for (int i = 1; i <= 3; ++i) {
    if (fork() == 0) usleep(30000 * i), _exit(0);
  }
  CHECK(write(ends[1], sent, sizeof sent) == sizeof sent);
  CHECK(waitpid(reader, &status, 0) == reader && status == 0);
}

static void job_control(void) {
  volatile long* progress = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
  const pid_t child = fork();
  while (child == 0) ++*progress;
  for (int i = 0, status; i < 10; ++i) {
    for (const long before = *progress; *progress == before;) usleep(2000);
    kill(child, SIGSTOP);
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    const long stopped_at = *progress;
    usleep(5000);
    CHECK(*progress == stopped_at);
    kill(child, SIGCONT);
    CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
  }
  kill(child, SIGKILL);
}

__attribute__((noipa)) void just_after_call(void) {}

static void frequent_calls(void) {
  for (int i = 0; i < 20000; ++i) {
    getppid();
    milliseconds(CLOCK_MONOTONIC);
    just_after_call();
    for (volatile int j = 0; j < 1000; ++j) continue;
  }
}

static void identity(void) { printf("%d %s %s\n", geteuid(), arguments[0], getenv("GREETING")); }

static void* wait_for_input(void* unused) {
  const int queue = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  epoll_ctl(queue, EPOLL_CTL_ADD, STDIN_FILENO, &event);
  while (epoll_wait(queue, &event, 1, -1) != 1) CHECK(write(STDOUT_FILENO, "!", 1) == 1);
  exit(0);
  return unused;
}

// Works, with a thread and a child, until its input ends. Prints a mark if its epoll_wait fails.
static void server(void) {
  const pid_t child = fork();
  pthread_t thread;
  pthread_create(&thread, NULL, wait_for_input, NULL);
  if (child != 0) puts("ready"), fflush(stdout);
  for (;;) child == 0 ? work_in_child(1) : work(1);
}

int main(int argc, char** argv) {
#define SCENE(name) \
  if (argc > 1 && strcmp(argv[1], #name) == 0) return name(), 0
  arguments = argv + 2;
  SCENE(spin);
  SCENE(family);
  SCENE(plugins);
  SCENE(generated);
  SCENE(faults);
  SCENE(busy_waits);
  SCENE(child_exits_during_wait);
  SCENE(timeout_amid_ignored_signals);
  SCENE(handled_signal_interrupts);
  SCENE(child_exits_during_write);
  SCENE(job_control);
  SCENE(frequent_calls);
  SCENE(identity);
  SCENE(server);
  return 2;
}
