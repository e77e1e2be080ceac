#include "isa/x86/decode.h"

#include <gtest/gtest.h>

#include <random>

namespace temper::isa::x86 {
namespace {

auto fields_of(const Instruction& each) {
  return std::tuple(each.length, each.distance, each.flow, Role{each.role}, int{each.condition},
                    bool{each.is_relative}, int{each.field_offset});
}

// Code that is shorter than the longest instruction never goes through the cache of forms.
TEST(Decode, RememberedFormsMatchFreshDecoding) {
  constexpr auto kCommonBytes =
      std::to_array<uint8_t>({0x48, 0x0f, 0x8d, 0x05, 0x24, 0x66, 0xe8, 0x84});
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test is to repeat
  size_t compared = 0;
  for (int round = 0; round < 300'000; ++round) {
    std::array<uint8_t, 32> code{};
    for (uint8_t& byte : code) byte = random() % 2 == 0 ? kCommonBytes[random() % 8] : random();
    const std::optional<Instruction> remembered = decode(code, 0x1000);
    const std::optional<Instruction> fresh = decode(std::span(code).first(14), 0x1000);
    if (remembered && remembered->length == 15) continue;
    ASSERT_EQ(remembered.has_value(), fresh.has_value()) << round;
    if (!fresh) continue;
    ASSERT_EQ(fields_of(*remembered), fields_of(*fresh)) << round;
    ++compared;
  }
  EXPECT_GT(compared, 100'000U);
}

}  // namespace
}  // namespace temper::isa::x86
