#include "source/files.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "source/gcc/format.h"
#include "source/llvm/format.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/text.h"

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

void absorb_alike(Function& sum, Function more, std::string_view path) {
  if (sum.body.checksum != more.body.checksum) {
    support::fail(
        "{}: the probes of {} differ from those in another profile; merge only profiles "
        "of the same source",
        path, more.name);
  }
  absorb(sum, std::move(more));
}

// Both have one entry for each name.
void add_functions(Profile& whole, std::vector<Function> more, std::string_view path) {
  const size_t known = whole.functions.size();
  for (Function& function : more) {
    const std::span sorted = std::span(whole.functions).first(known);
    const auto same = std::ranges::lower_bound(sorted, function.name, {}, &Function::name);
    if (same != sorted.end() && same->name == function.name) {
      absorb_alike(*same, std::move(function), path);
    } else {
      whole.functions.push_back(std::move(function));
    }
  }
  std::ranges::inplace_merge(whole.functions, whole.functions.begin() + known, {}, &Function::name);
}

void sort_symbols(Profile& profile) {
  std::ranges::sort(profile.symbols);
  profile.symbols.erase(std::ranges::unique(profile.symbols).begin(), profile.symbols.end());
}

void sum_by_name(Profile& profile, std::string_view path) {
  profile.sort();
  std::vector<Function> sums;
  for (Function& function : profile.functions) {
    if (sums.empty() || sums.back().name != function.name) {
      sums.push_back(std::move(function));
    } else {
      absorb_alike(sums.back(), std::move(function), path);
    }
  }
  profile.functions = std::move(sums);
}

// Sums and products stop at UINT64_MAX, so a count that reaches it has overflowed.
void require_counts_to_fit(const ProfileFile& sum) {
  const bool is_gcc = is_for_gcc(sum.format);
  const uint64_t limit = is_gcc ? gcc::kLargestCount : UINT64_MAX - 1;
  for (const Function& function : sum.profile.functions) {
    for_each_instance(function.name, function.body, [&](std::string_view, const Instance& part) {
      // GCC's files hold no totals.
      uint64_t largest = std::max(part.head, is_gcc ? 0 : part.total);
      for (const auto& [position, tally] : part.positions) {
        largest = std::max(largest, tally.count);
        for (const auto& [name, count] : tally.targets) largest = std::max(largest, count);
      }
      if (largest <= limit) return;
      support::fail(
          "{}: merging makes a count of {} too large, as the limit is {}; use smaller weights or "
          "fewer profiles",
          sum.path, function.name, is_gcc ? "2^50 for GCC" : "64 bits");
    });
  }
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

ProfileFile read_profile_file(const std::string& path, std::span<const std::string> inputs) {
  const auto file = std::make_shared<support::MappedFile>(support::MappedFile::open(path));
  const support::Bytes data = file->bytes();
  const std::optional<Format> format = identify(data, path);
  if (!format) {
    const auto other = std::ranges::find_if(inputs, is_source_profile);
    support::fail("{}: not a GCC or LLVM source profile{}; convert it with `temper export`", path,
                  other == inputs.end() ? "" : fmt::format(", as {} is", *other));
  }
  Profile profile = is_for_gcc(*format)             ? gcc::read(data, path)
                    : *format == Format::LlvmBinary ? llvm::read_binary(data, path)
                                                    : llvm::read_text(support::as_text(data), path);
  profile.owners.push_back(file);
  sum_by_name(profile, path);
  std::vector<std::string> warnings;
  if (*format == Format::LlvmText) support::warn_if_cut(support::as_text(data), path, warnings);
  file->release(data);  // only the names are read again
  return {path, *format, std::move(profile), std::move(warnings)};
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

ProfileFile merge(std::span<const std::string> paths, std::span<const double> weights) {
  const auto read = [&](size_t index) {
    ProfileFile file = read_profile_file(paths[index], paths);
    if (weights[index] != 1) {
      for (Function& function : file.profile.functions) scale(function.body, weights[index]);
    }
    return file;
  };
  ProfileFile sum = read(0);
  const ProfileFile first{
      sum.path, sum.format, {sum.profile.uses_probes, sum.profile.is_flow_sensitive}};
  Profile& whole = sum.profile;
  sort_symbols(whole);
  for (size_t index = 1; index < paths.size(); ++index) {
    ProfileFile file = read(index);
    require_comparable(first, file);
    std::ranges::move(file.warnings, std::back_inserter(sum.warnings));
    Profile& part = file.profile;
    add_functions(whole, std::move(part.functions), file.path);
    std::ranges::move(part.owners, std::back_inserter(whole.owners));
    whole.is_flow_sensitive |= part.is_flow_sensitive;

    if (part.symbols == whole.symbols) continue;
    std::ranges::copy(part.symbols, std::back_inserter(whole.symbols));
    sort_symbols(whole);
  }
  require_counts_to_fit(sum);
  return sum;
}

}  // namespace temper::source
