// Sorts random numbers on each of N threads, or on the main thread alone if N is 0.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 1 << 20, kMostThreads = 64 };

static void sort(unsigned* numbers, long count) {
  if (count < 2) return;
  const unsigned pivot = numbers[count / 2];
  long low = 0, high = count - 1;
  while (low <= high) {
    while (numbers[low] < pivot) low++;
    while (numbers[high] > pivot) high--;
    if (low > high) break;
    const unsigned swapped = numbers[low];
    numbers[low++] = numbers[high];
    numbers[high--] = swapped;
  }
  sort(numbers, high + 1);
  sort(numbers + low, count - low);
}

static void* work(void* unused) {
  unsigned* numbers = malloc(kCount * sizeof *numbers);
  unsigned state = 1;
  for (int round = 0; round < 3; round++) {
    for (long i = 0; i < kCount; i++) numbers[i] = state = state * 1664525 + 1013904223;
    sort(numbers, kCount);
  }
  printf("%u\n", numbers[kCount / 2]);
  free(numbers);
  return unused;
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? atoi(argv[1]) % kMostThreads : 0;
  pthread_t threads[kMostThreads];
  if (count == 0) work(NULL);
  for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  return 0;
}
