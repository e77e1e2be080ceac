// Recurses deeply enough for -fsplit-stack to grow the stack several times.
#include <stdio.h>

__attribute__((noinline)) static long descend(int depth) {
  char text[100];
  const int length = snprintf(text, sizeof text, "%d", depth);
  if (depth == 0) return 0;
  return depth % 3 ? descend(depth - 1) * 3 % 1009 + text[0] : descend(depth - 1) % 997 + length;
}

int main(void) { printf("%ld\n", descend(20000)); }
