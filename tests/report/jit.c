// Spends its time in code that it generates: a loop that counts its argument down to 0.
#include <string.h>
#include <sys/mman.h>

int main(void) {
  static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
  void* code = mmap((void*)0x500000000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (code == MAP_FAILED) return 1;
  memcpy(code, loop, sizeof loop);
  ((void (*)(long))code)(600000000);
  return 0;
}
