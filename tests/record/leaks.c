#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void* idle(void* unused) {
  pause();
  return unused;
}

// Leaks if it has an argument.
int main(int argc, char** argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, idle, argv);
  for (int i = 0; i < 200000; ++i) {
    void* volatile block = malloc(24);
    if (argc == 1 || i % 1000 != 0) free(block);
  }
  return 0;
}
