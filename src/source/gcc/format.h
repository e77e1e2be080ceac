#pragma once

// The files of GCC's -fauto-profile. Each release reads one version: 1 up to GCC 11, 2 up to 15,
// and 3 from 16. docs/compilers.md has the layout.

#include <string>

#include "source/model.h"
#include "support/bytes.h"

namespace temper::source::gcc {

constexpr uint32_t kMagic = 0x67636461;
constexpr uint32_t kSummaryTag = 0xa8000000;
constexpr uint32_t kNamesTag = 0xaa000000;
constexpr uint32_t kFunctionsTag = 0xac000000;
constexpr uint32_t kModulesTag = 0xae000000;
constexpr uint32_t kWorkingSetTag = 0xaf000000;
constexpr uint32_t kUnknownFile = UINT32_MAX;
// GCC 12 crashes on counts near 2^62, and adds many together.
constexpr uint64_t kLargestCount = uint64_t{1} << 50;

// Function names must be distinct, and lines and discriminators fit in 16 bits.
std::string write(const Profile& profile, uint32_t version);

bool is_profile(support::Bytes data);
uint32_t read_version(support::Bytes data, std::string_view path);
// Names refer to `data`. Totals are the sums of counts, as GCC computes them.
Profile read(support::Bytes data, std::string_view path);

}  // namespace temper::source::gcc
