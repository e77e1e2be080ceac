#pragma once

#include <span>
#include <string>
#include <string_view>

#include "source/model.h"

namespace temper::source {

enum class Format : uint8_t { Gcc1, Gcc2, Gcc3, LlvmBinary, LlvmText };

// "GCC AutoFDO, version 2".
std::string_view describe(Format format);
constexpr Format gcc_format(uint32_t version) { return static_cast<Format>(version - 1); }
constexpr bool is_for_gcc(Format format) { return format <= Format::Gcc3; }

struct ProfileFile {
  std::string path;
  Format format = Format::LlvmText;
  Profile profile;  // with one entry for each name
  std::vector<std::string> warnings;
};

// Tells by the content. False for anything that is not a readable regular file.
bool is_source_profile(const std::string& path);
// `inputs` are all that the command was given, for the error if only some are source profiles.
ProfileFile read_profile_file(const std::string& path, std::span<const std::string> inputs = {});
std::string write_profile(const Profile& profile, Format format);

// Fails unless the positions of the two mean the same.
void require_comparable(const ProfileFile& a, const ProfileFile& b);

// The weighted sum, in the format of the first. Holds one input at a time. Fails if a count
// would not fit.
ProfileFile merge(std::span<const std::string> paths, std::span<const double> weights);

}  // namespace temper::source
