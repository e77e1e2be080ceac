#include "source/compiler.h"

#include <algorithm>
#include <charconv>

namespace temper::source {
namespace {

// The first word that starts with a number.
uint32_t first_version(std::string_view text) {
  for (size_t space = text.find(' '); space != text.npos; space = text.find(' ', space + 1)) {
    uint32_t number = 0;
    if (std::from_chars(text.data() + space + 1, text.data() + text.size(), number).ec ==
        std::errc()) {
      return number;
    }
  }
  return 0;
}

// LLVM's fields take 1 bit for the value 0, 7 bits up to 31, and else 14.
uint32_t take_llvm_field(uint32_t& packed) {
  const uint32_t bits = packed;
  if ((bits & 1) != 0) {
    packed >>= 1;
    return 0;
  }
  const bool is_long = (bits & 0x40) != 0;
  packed >>= is_long ? 14 : 7;
  return (bits >> 1 & 0x1f) | (is_long ? bits >> 2 & 0xfe0 : 0);
}

}  // namespace

Compiler identify_compiler(std::string_view producer) {
  if (producer.starts_with("GNU AS ")) return {};
  if (producer.starts_with("GNU ")) return {Family::Gcc, first_version(producer)};
  for (const std::string_view name : {"clang", "flang", "LLVM"}) {
    const size_t at = producer.find(name);
    if (at != producer.npos) return {Family::Llvm, first_version(producer.substr(at))};
  }
  return {};
}

Discriminator unpack_discriminator(uint32_t packed, Compiler compiler, bool is_flow_sensitive) {
  if (compiler.family == Family::Gcc) {
    // Up to release 12, GCC numbers blocks as it prints them, and ignores the numbers in a profile.
    if (compiler.release <= 12) return {};
    if (compiler.release <= 15) return {packed & 0xffff};
    return {packed & 0xff, std::max(packed >> 8 & 0x7f, 1U), packed >> 15 & 0x7ff};
  }
  if (compiler.family != Family::Llvm) return {};
  if (is_flow_sensitive) return {packed};
  const uint32_t base = take_llvm_field(packed);
  const uint32_t multiplicity = std::max(take_llvm_field(packed), 1U);
  return {base, multiplicity, take_llvm_field(packed)};
}

}  // namespace temper::source
