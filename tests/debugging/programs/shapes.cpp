// Calls through namespaces, virtual methods, templates, a lambda and a handler end in leaf().

#include <algorithm>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

volatile int sink;

extern "C" __attribute__((noinline)) int leaf(int value) {
  sink = value;
  return sink + 1;
}

namespace geometry {

struct Shape {
  virtual ~Shape() = default;
  virtual int area(int scale) const = 0;
};

struct Square : Shape {
  int side = 3;
  __attribute__((noinline)) int area(int scale) const override {
    if (scale < 0) throw std::range_error("negative");
    return leaf(side * side) * scale;
  }
};

namespace {

template <class Measure>
__attribute__((noinline)) int sum(const std::vector<int>& scales, Measure measure) {
  int total = 0;
  std::for_each(scales.begin(), scales.end(), [&](int scale) { total += measure(scale); });
  return total;
}

}  // namespace

__attribute__((noinline)) int survey(const Shape& shape, const std::vector<int>& scales) {
  const auto measure = [&](int scale) __attribute__((noinline)) {
    try {
      return shape.area(scale) + 1;
    } catch (const std::range_error&) {
      return leaf(scale) + 2;
    }
  };
  return sum(scales, measure) + sink;
}

}  // namespace geometry

int main(int argc, char**) {
  const std::unique_ptr<geometry::Shape> shape = std::make_unique<geometry::Square>();
  std::printf("total %d\n", geometry::survey(*shape, {argc, -2, 5}));
}
