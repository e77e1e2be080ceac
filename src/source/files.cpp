#include "source/files.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "source/gcc/format.h"
#include "source/llvm/format.h"
#include "support/error.h"
#include "support/mapped_file.h"

namespace temper::source {
namespace {

// Enough to get past any comments and the longest of names.
constexpr size_t kTextToInspect = 1 << 20;

std::optional<Format> identify(support::Bytes data, std::string_view path) {
  if (gcc::is_profile(data)) return gcc_format(gcc::read_version(data, path));
  if (llvm::is_binary_profile(data)) return Format::LlvmBinary;
  if (llvm::is_text_profile(support::as_text(data).substr(0, kTextToInspect))) {
    return Format::LlvmText;
  }
  return std::nullopt;
}

void sum_by_name(Profile& profile, std::string_view path) {
  profile.sort();
  std::vector<Function> sums;
  for (Function& function : profile.functions) {
    if (sums.empty() || sums.back().name != function.name) {
      sums.push_back(std::move(function));
    } else if (sums.back().body.checksum == function.body.checksum) {
      absorb(sums.back(), std::move(function));
    } else {
      support::fail(
          "{}: the probes of {} differ from those in another profile; merge only profiles "
          "of the same source",
          path, function.name);
    }
  }
  profile.functions = std::move(sums);
}

}  // namespace

std::string_view describe(Format format) {
  constexpr std::string_view kNames[] = {"GCC AutoFDO, version 1", "GCC AutoFDO, version 2",
                                         "GCC AutoFDO, version 3", "LLVM sample profile, binary",
                                         "LLVM sample profile, text"};
  return kNames[static_cast<size_t>(format)];
}

bool is_source_profile(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) || access(path.c_str(), R_OK) != 0) {
    return false;
  }
  return identify(support::MappedFile::open(path).bytes(), path).has_value();
}

ProfileFile read_profile_file(const std::string& path) {
  const auto file = std::make_shared<support::MappedFile>(support::MappedFile::open(path));
  const support::Bytes data = file->bytes();
  const std::optional<Format> format = identify(data, path);
  if (!format) {
    support::fail(
        "{}: not a GCC or LLVM source profile, as another input is; convert it with "
        "`temper export`",
        path);
  }
  Profile profile = is_for_gcc(*format)             ? gcc::read(data, path)
                    : *format == Format::LlvmBinary ? llvm::read_binary(data, path)
                                                    : llvm::read_text(support::as_text(data), path);
  profile.owners.push_back(file);
  sum_by_name(profile, path);
  return {path, *format, std::move(profile)};
}

std::string write_profile(const Profile& profile, Format format) {
  if (is_for_gcc(format)) return gcc::write(profile, static_cast<uint32_t>(format) + 1);
  return format == Format::LlvmBinary ? llvm::write_binary(profile) : llvm::write_text(profile);
}

void require_comparable(const ProfileFile& a, const ProfileFile& b) {
  const auto refuse = [&](std::string_view cause) {
    support::fail("{} and {}: {}; export both from the same kind of build", a.path, b.path, cause);
  };
  if (a.format != b.format && (is_for_gcc(a.format) || is_for_gcc(b.format))) {
    refuse(fmt::format("they are for different compilers ({}; {})", describe(a.format),
                       describe(b.format)));
  }
  if (a.profile.uses_probes != b.profile.uses_probes) refuse("only one counts pseudo-probes");
  // Text does not say which discriminators it has.
  if (a.format == b.format && a.profile.is_flow_sensitive != b.profile.is_flow_sensitive) {
    refuse("only one has flow-sensitive discriminators");
  }
}

ProfileFile merge(std::vector<ProfileFile> files, std::span<const double> weights) {
  for (const ProfileFile& file : files) require_comparable(files[0], file);
  ProfileFile sum{files[0].path, files[0].format, {.uses_probes = files[0].profile.uses_probes}};
  Profile& whole = sum.profile;
  for (size_t index = 0; index < files.size(); ++index) {
    Profile& part = files[index].profile;
    for (Function& function : part.functions) scale(function.body, weights[index]);
    std::ranges::move(part.functions, std::back_inserter(whole.functions));
    std::ranges::copy(part.symbols, std::back_inserter(whole.symbols));
    std::ranges::move(part.owners, std::back_inserter(whole.owners));
    whole.is_flow_sensitive |= part.is_flow_sensitive;
    sum_by_name(whole, files[index].path);
  }
  std::ranges::sort(whole.symbols);
  whole.symbols.erase(std::ranges::unique(whole.symbols).begin(), whole.symbols.end());
  return sum;
}

}  // namespace temper::source
