// Exceptions through hot and cold code, with cleanups, rethrows, virtual calls and thread
// cancellation. The second argument says how often to throw; training can leave it at never.
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#define KEEP __attribute__((noinline))

namespace {

unsigned long sum;

struct Guard {
  unsigned weight;
  ~Guard() { sum = sum * 5 + weight; }
};

struct Shape {
  virtual ~Shape() = default;
  virtual unsigned area(unsigned scale) const = 0;
};
struct Square : Shape {
  unsigned area(unsigned scale) const override { return scale * scale + sum % 3; }
};
struct Broken : Shape {
  unsigned area(unsigned scale) const override { throw std::length_error(std::to_string(scale)); }
};

KEEP unsigned risky(unsigned value, unsigned period) {
  const Guard guard{1};
  if (period != 0 && value % period == 1) throw std::runtime_error("one");
  if (period != 0 && value % period == 2) throw static_cast<int>(value);
  if (period != 0 && value % period == 3) throw 'c';
  return value * 7;
}

// Arguments on the stack make the unwinder adjust it on the way to a landing pad.
KEEP unsigned many(long a, long b, long c, long d, long e, long f, long g, long h) {
  return risky(a + b + c + d + e + f + g, h);
}

KEEP unsigned middle(unsigned value, unsigned period) {
  const Guard outer{2};
  try {
    const std::string text(value % 40, 'x');
    const Guard inner{3};
    return many(value, 0, 0, 0, 0, 0, text.size(), period) + risky(value + 1, period);
  } catch (int number) {
    if (number % 2 == 0) throw;
    return number;
  }
}

void* wait_for_ever(void*) {
  const Guard guard{11};
  while (true) pause();
}

}  // namespace

int main(int argc, char** argv) {
  const int rounds = std::atoi(argv[1]);
  const unsigned period = argc > 2 ? std::atoi(argv[2]) : 0;
  std::vector<std::unique_ptr<Shape>> shapes;
  shapes.push_back(std::make_unique<Square>());
  shapes.push_back(std::make_unique<Broken>());
  for (int round = 0; round < rounds; ++round) {
    try {
      sum += middle(round, period);
      sum += shapes[period != 0 && round % 13 == 0]->area(round);
    } catch (const std::logic_error& error) {
      sum += std::string(error.what()).size();
    } catch (const std::exception&) {
      sum += 17;
    } catch (int number) {
      sum ^= number;
    } catch (...) {
      sum += 23;
    }
  }
  pthread_t thread;
  pthread_create(&thread, nullptr, wait_for_ever, nullptr);
  pthread_cancel(thread);
  pthread_join(thread, nullptr);
  std::printf("%lu\n", sum);
}
