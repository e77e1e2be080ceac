// Runs many kinds of instruction, and spells each result out in branches, so that a wrong value
// gives a wrong trace. Every round does exactly the same.
//
//   varied ROUNDS
#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

alignas(4096) unsigned char pages[3 * 4096];
unsigned char* const kBoundary = pages + 4096;
thread_local uint64_t in_thread[4];
volatile uint64_t seed = 0x9e3779b97f4a7c15;

[[gnu::noinline]] void reveal(uint64_t value) {
  value = (value ^ value >> 32) * seed >> 58;
  for (int bit = 0; bit < 6; ++bit) {
    asm volatile("bt %k0, %k1; jc 1f; nop; 1:" ::"r"(bit), "r"(value) : "cc");
  }
}

[[gnu::noinline]] void reveal(const void* bytes, size_t size) {
  uint64_t sum = 0;
  for (size_t at = 0; at + 8 <= size; at += 8) {
    uint64_t word;
    memcpy(&word, static_cast<const char*>(bytes) + at, 8);
    sum = sum * 31 + word;
  }
  reveal(sum);
}

void library() {
  char text[64];
  snprintf(text, sizeof text, "%.9g %lx", std::sin(seed * 1e-19) + std::exp(1.5 + (seed & 1)),
           seed);
  reveal(strlen(text));
  const long double parsed = strtold(text, nullptr) * 1e15L;
  reveal(static_cast<uint64_t>(parsed));
  int numbers[12];
  for (int i = 0; i < 12; ++i) numbers[i] = seed >> (5 * i) & 255;
  qsort(numbers, 12, sizeof(int), [](const void* a, const void* b) { return memcmp(a, b, 1); });
  reveal(numbers, sizeof numbers);
  jmp_buf back;
  if (_setjmp(back) == 0) _longjmp(back, 1);
}

void across_pages() {
  for (int i = -64; i < 64; i += 8) *reinterpret_cast<volatile uint64_t*>(kBoundary + i) = seed * i;
  for (int i = 1; i < 8; i += 3) {
    asm volatile("addq %1, (%0); rolq $7, (%0)" ::"r"(kBoundary - i), "r"(seed) : "cc", "memory");
    reveal(kBoundary - 8, 16);
  }
  memmove(kBoundary - 37, kBoundary - 50, 70 + (seed & 1));
  reveal(kBoundary - 64, 128);
}

void strings() {
  const auto run = [](auto instruction, int to, int from, uint64_t count) {
    uint64_t value = seed, flags = 0;
    unsigned char *destination = kBoundary + to, *source = kBoundary + from;
    instruction(destination, source, count, value, flags);
    reveal((destination - source) * 1000 + count + value + flags);
    reveal(kBoundary - 32, 64);
  };
#define STRING(text)                                                                  \
  [](auto& di, auto& si, auto& cx, auto& ax, auto& dx) {                              \
    asm volatile("cmp %%edx, %%edx;" text "; setc %%dl; setle %%dh"                   \
                 : "+D"(di), "+S"(si), "+c"(cx), "+a"(ax), "+d"(dx)::"cc", "memory"); \
  }
  run(STRING("rep movsb"), -10, -13, 30);
  run(STRING("rep movsq"), -21, 9, 5);
  run(STRING("std; rep movsw; cld"), 9, 4, 11);
  run(STRING("rep stosl"), -15, 0, 7);
  run(STRING("repe cmpsb"), -15, -11, 40);
  run(STRING("repne scasb"), -30, 0, 60);
  run(STRING("lodsw; stosb; lodsl; cmpsq"), -1, -5, 0);
}

extern "C" [[gnu::naked, gnu::used]] void return_and_drop() { asm("ret $16"); }

void odd_corners() {
  uint64_t value = seed, count = 3;
  asm volatile(
      "lea -128(%%rsp), %%rsp; push %0; push $-7; pushq 8(%%rsp); popq (%%rsp); add (%%rsp), %0;"
      "push %%rsp; sub %%rsp, (%%rsp); pop %%rsi; lea (%%rsp,%%rsi), %%rsi; add (%%rsi), %0;"
      "call return_and_drop; lea 128(%%rsp), %%rsp;"
      "4: rol $9, %0; loop 4b; jrcxz 5f; not %0; 5:"
      "stc; mov (%2), %%ch; adc %%rcx, %0; mov $-77, %%rsi; btc %%rsi, (%2); sbb $0, %0;"
      "mov $133, %%esi; lock bts %%esi, (%2); adc $0, %0; lea -5(%k0,%k0,4), %%esi; add %%rsi, %0"
      : "+a"(value), "+c"(count)
      : "d"(kBoundary)
      : "rsi", "cc", "memory");
  reveal(value);
  reveal(kBoundary - 32, 64);

  in_thread[seed & 3] = value;
  std::atomic_ref(in_thread[1]).fetch_add(seed / 12345);
  reveal(in_thread, sizeof in_thread);
  reveal(syscall(SYS_getpgid, -2));
}

[[gnu::target("avx2,fma")]] void avx2() {
  const auto* table = reinterpret_cast<const int*>(kBoundary - 2);
  const __m256i index = _mm256_setr_epi32(-9, 3, 0, 7, -1, 2, 11, -4);
  const __m256i mask = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(kBoundary - 9));
  __m256i value = _mm256_mask_i32gather_epi32(index, table, index, mask, 4);
  reveal(&value, sizeof value);
  __m128i half = _mm256_i64gather_epi32(table, _mm256_setr_epi64x(1, -5, 0, 6), 8);
  reveal(&half, sizeof half);
  const __m256 real = _mm256_cvtepi32_ps(value);
  __m256 sum = _mm256_fmadd_ps(real, real, real);
  reveal(&sum, sizeof sum);
}

[[gnu::target("avx512f")]] void avx512() {
  const __m512i index = _mm512_setr_epi64(-3, 5, 0, -1, 2, 7, -6, 4);
  __m512i value = _mm512_mask_i64gather_epi64(index, seed, index, kBoundary - 3, 8);
  reveal(&value, sizeof value);
  _mm512_mask_i64scatter_epi32(kBoundary, seed >> 8, index, _mm512_castsi512_si256(value), 4);
  _mm512_mask_storeu_epi32(kBoundary - 30, seed >> 16, _mm512_mullo_epi32(value, value));
  reveal(kBoundary - 64, 128);
}

}  // namespace

extern "C" [[gnu::noinline]] void one_round() {
  memset(in_thread, 0, sizeof in_thread);
  library();
  across_pages();
  strings();
#ifndef ORDINARY  // BOLT builds no graph for a function that has a loop instruction
  odd_corners();
#endif
  if (__builtin_cpu_supports("avx2")) avx2();
  if (__builtin_cpu_supports("avx512f")) avx512();
}

int main(int, char** argv) {
  signal(SIGUSR1, SIG_IGN);
  one_round();
  raise(SIGUSR1);
  for (long left = atol(argv[1]); left > 0; --left) one_round();
  _exit(0);
}
