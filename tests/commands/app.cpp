#include <cstdio>
#include <cstdlib>

#ifndef STEP
#define STEP x * 3 + 1
#endif

struct Step {
  [[gnu::noipa]] long operator()(long x) const { return x % 3 == 0 ? STEP : x / 2; }
};

template <class A, class B>
[[gnu::noipa]] B mix(A a, B b) {
  return a % 5 == 0 ? a + b : a ^ b;
}

int main(int count, char** words) {
  long sum = 0;
  for (int i = count > 1 ? atoi(words[1]) : 30'000'000; i > 0; --i) sum += mix(i, Step()(i));
  printf("%ld\n", sum);
}
