// Functions whose names need demangling, and one whose name is markup.
volatile int sink;

namespace shapes {

template <class T>
[[gnu::noinline]] void grow(T amount) {
  sink = sink + amount;
}

}  // namespace shapes

// Tests rename this one with objcopy.
extern "C" [[gnu::noinline]] void renamed(int count) {
  for (int i = 0; i < count; ++i) {
    if (sink % 3 == 0) sink = sink + i;  // </script><img src=x onerror="document.title='run'">
  }
}

int main() {
  for (int i = 0; i < 30; ++i) {
    shapes::grow(i);
    if (i % 3 == 0) shapes::grow(static_cast<char>(i));
    renamed(i);
  }
}
