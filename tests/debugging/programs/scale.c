int leaf(int value);

__attribute__((noinline)) int scale(int value, int factor) {
  int sum = 0;
  int i;
  for (i = 0; i < value % 4; ++i) sum += leaf(factor + i) * factor;
  for (int bit = factor; bit > 8; bit /= 2) sum ^= bit;
  return sum;
}
