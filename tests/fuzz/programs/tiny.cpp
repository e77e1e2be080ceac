namespace outer {
struct Guard {
  int& count;
  ~Guard() { ++count; }
};

template <class Value>
__attribute__((noinline)) Value checked(Value value) {
  if (value > 3) throw value;
  return value;
}
}  // namespace outer

int main(int argc, char**) {
  int count = 0;
  try {
    outer::Guard guard{count};
    count += outer::checked(argc);
  } catch (int value) {
    count -= outer::checked(value);
  } catch (...) {
    return 2;
  }
  return count == 1;
}
