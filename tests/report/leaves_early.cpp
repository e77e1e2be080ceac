// A comment at the end of a line says how often the line runs.
#include <cstdlib>

volatile int sink;

void leave(bool by_throwing) {
  if (by_throwing) throw 1;
  if (sink != 0) std::exit(0);
}

void throws() {
  leave(true);
  sink = 4;  // 0
}

int main() {
  try {
    throws();  // 1
    sink = 1;  // 0
  } catch (int) {
    sink = 2;  // 1
  }
  leave(false);  // 1
  sink = 3;      // 0
}
