#include <algorithm>
#include <cstdio>
#include <vector>

namespace shapes {

struct Box {
  explicit Box(unsigned seed) : width(seed % 97), height(seed % 89) {}
  unsigned area() const { return width * height; }

  unsigned width;
  unsigned height;
};

__attribute__((noinline)) unsigned median_area(unsigned count) {
  std::vector<Box> boxes;
  for (unsigned i = 0; i < count; ++i) boxes.emplace_back(i * 2654435761U);
  std::sort(boxes.begin(), boxes.end(), [](Box a, Box b) { return a.area() < b.area(); });
  return boxes[count / 2].area();
}

}  // namespace shapes

int main(int count, char**) {
  unsigned sum = 0;
  for (unsigned round = 0; round < 300; ++round) sum += shapes::median_area(count * 5000 + round);
  std::printf("%u\n", sum);
}
