#include "emulate/emulator.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>

#include "support/bytes.h"

namespace temper::emulate {
namespace {

constexpr uint64_t kCode = 0x400000;

// The same page at every address.
struct Echo : Process {
  std::array<uint8_t, kPageSize> page{};

  bool read_page(uint64_t /*address*/, uint8_t* into) override {
    std::ranges::copy(page, into);
    return true;
  }
  CodeKind code_at(uint64_t /*address*/) override { return CodeKind::Changing; }
};

Emulator& emulator() {
  static Emulator shared;
  return shared;
}

// Random code must be able neither to crash us nor to write to our memory, even when every register
// points at it, and must not leave anything behind that changes a later trace.
RC_GTEST_PROP(Emulator, ConfinesAnyCode, (uint32_t seed)) {
  static std::array<uint8_t, 1 << 16> ours{};
  std::mt19937 random(seed);
  Echo process;
  std::ranges::generate(process.page, std::ref(random));
  // Favour the escapes to the larger opcode maps.
  for (int i = 0; i < 600; ++i) {
    process.page[random() % kPageSize] = std::array{0x0f, 0x0f, 0xc4, 0xc5, 0x62, 0xf3}[i % 6];
  }
  Registers registers;
  registers.general.fill(reinterpret_cast<uint64_t>(&ours[ours.size() / 2]));
  registers.general[1] = 3;  // rcx, or a repeated string instruction would take long
  std::vector<Branch> trace;
  for (registers.ip = kCode; registers.ip < kCode + 300; ++registers.ip) {
    trace.clear();
    const Ending ending = emulator().run(process, registers, 20, trace);
    RC_ASSERT((ending == Ending::Complete) == (trace.size() == 20));
  }
  RC_ASSERT(ours == decltype(ours){});

  // 1: dec ecx; jnz 1b; syscall
  std::ranges::copy(support::as_bytes("\xff\xc9\x75\xfc\x0f\x05"), process.page.begin());
  registers.ip = kCode;
  trace.clear();
  RC_ASSERT(emulator().run(process, registers, 20, trace) == Ending::SystemCall);
  RC_ASSERT(trace.size() == 2U && trace[1].from == kCode + 2 && trace[1].to == kCode);
}

TEST(Emulator, EndsATraceAtItsDeadline) {
  Echo process;
  // Jumps to the next instruction, each of which has yet to be translated.
  for (size_t at = 0; at < kPageSize; at += 2) process.page[at] = 0xeb;
  const Registers registers{.ip = kCode};
  std::vector<Branch> whole;
  std::vector<Branch> cut;
  EXPECT_EQ(emulator().run(process, registers, 10'000, cut, Deadline::min()), Ending::OutOfTime);
  EXPECT_EQ(emulator().run(process, registers, 10'000, whole), Ending::Complete);
  ASSERT_LT(cut.size(), whole.size());
  EXPECT_TRUE(std::ranges::equal(cut, std::span(whole).first(cut.size()), {}, &Branch::from,
                                 &Branch::from));
}

}  // namespace
}  // namespace temper::emulate
