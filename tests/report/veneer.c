// far_away() is linked 256 MiB from its caller, which is further than a `bl` reaches.
#include <stdlib.h>

volatile int sink;

__attribute__((noinline, section(".far"))) void far_away(int x) {
  if (x % 5 == 0) {
    sink += x;
  }
}

int main(void) {
  for (int i = 0; i < 300; i++) {
    if (i % 3 == 0) far_away(i);
    if (i % 100 == 0) sink += rand();
  }
  return 0;
}
