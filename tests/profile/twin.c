// Compiled twice, to give two static functions of one name from one file.
static __attribute__((noipa)) void spin(int rounds) {
  for (volatile int round = 0; round < rounds; ++round) {
  }
}

void ENTRY(int rounds) { spin(rounds); }

#ifdef WITH_MAIN
void b(int rounds);

int main(void) {
  for (int round = 0; round < 1000000; ++round) {
    a(10);
    b(30);
  }
}
#endif
