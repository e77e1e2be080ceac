// Built twice, with different code at the same addresses.
void plugin_work(long rounds) {
  for (long i = 0; i < rounds; ++i) {
#ifdef SECOND
    __asm__ volatile("nop; nop; nop; jmp 1f; nop; 1:");
#else
    __asm__ volatile("jmp 1f; nop; 1: nop; nop; nop");
#endif
  }
}
