#include "profile/read.h"

#include <algorithm>
#include <filesystem>

#include "perf/format.h"
#include "profile/bolt/text.h"
#include "profile/exact/counts_file.h"
#include "profile/recording/read_recording.h"
#include "profile/shapes.h"
#include "profile/stored/format.h"
#include "runtime/layout.h"
#include "support/error.h"
#include "support/inputs.h"
#include "support/text.h"

namespace temper::profile {
namespace {

namespace fs = std::filesystem;

enum class Kind : uint8_t { Unknown, Recording, Stored, Counts, CounterMap, Fdata, Preaggregated };

std::string start_of(perf::ByteStream& bytes) {
  constexpr size_t kEnoughToTell = 4096;
  return std::string(support::as_text(bytes.peek(0, kEnoughToTell)));
}

Kind kind_of(std::string_view start) {
  if (perf::is_recording(start)) return Kind::Recording;
  if (start.starts_with(kStoredMagic)) return Kind::Stored;
  if (start.starts_with(runtime::kCountsMagic)) return Kind::Counts;
  if (start.starts_with(runtime::kMapMagic)) return Kind::CounterMap;
  if (is_fdata(start)) return Kind::Fdata;
  return is_preaggregated(start) ? Kind::Preaggregated : Kind::Unknown;
}

Kind kind_of_file(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return Kind::Unknown;
  const support::NotInputs only_looking;
  perf::ByteStream bytes(path);
  return kind_of(start_of(bytes));
}

// Such a file is read even if its content is unknown, so that damage to its start is an error.
bool is_named_as_profile(const fs::path& path) {
  return path.extension() == ".data" || path.extension() == ".temper" ||
         path.filename().string().starts_with("perf.data");
}

void list_folder(const fs::path& folder, std::vector<std::string>& files,
                 std::vector<std::string>& warnings) {
  // `perf record --threads` and `--kcore` make a folder that is a single recording.
  if (kind_of_file(folder / "data") == Kind::Recording) return files.push_back(folder / "data");
  std::error_code failure;
  const std::set<fs::directory_entry> entries(fs::directory_iterator(folder, failure), {});
  if (failure)
    support::fail("{}: cannot list it: {}; check the permissions", folder.string(),
                  failure.message());
  for (const fs::directory_entry& entry : entries) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (!entry.is_symlink(failure) && entry.is_directory(failure)) {
      list_folder(entry, files, warnings);
    } else if (is_named_as_profile(entry) || kind_of_file(entry) != Kind::Unknown) {
      files.push_back(entry.path());
    } else {
      warnings.push_back(fmt::format("{}: not a profile, so left out", entry.path().string()));
    }
  }
}

[[noreturn]] void fail_unknown(const std::string& name, std::string_view start) {
  std::string_view cause = "not a profile";
  if (start.empty()) cause = "empty";
  if (start.starts_with(ELFMAG)) cause = "a binary, not a profile";
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))
    cause = "UTF-16 text, not UTF-8";
  support::fail(
      "{}: {}; give a perf.data, a .temper file, a counts folder, BOLT fdata or pre-aggregated "
      "text",
      name, cause);
}

Profile read_perf_data(perf::ByteStream bytes, const std::string& path,
                       const ReadContext& context) {
  const CodeFinder find_code = [&](const ModuleKey& key, const Module& module) {
    const elf::Binary* binary = context.binaries.find(key, module);
    return binary == nullptr ? std::nullopt : std::optional(*binary);
  };
  Profile profile = read_recording(std::move(bytes), context.options, find_code, context.progress,
                                   context.warnings);
  add_jit_functions(profile, path);
  return profile;
}

Profile read_text(perf::ByteStream& bytes, Kind kind, const ReadContext& context) {
  const elf::Binary* binary = context.binaries.assume_for_text();
  if (binary == nullptr && !context.needs_totals_only) {
    support::fail(
        "{}: BOLT's profiles do not say which binary they are of; name it, and no other, with "
        "--binary",
        bytes.name());
  }
  const std::vector<uint8_t> content = bytes.read_rest();
  const std::string_view text = support::as_text(content);
  TextCounts read =
      kind == Kind::Preaggregated
          ? read_preaggregated(text, bytes.name(), binary)
          : read_fdata(text, bytes.name(),
                       binary == nullptr ? nullptr : &context.binaries.program_of(*binary));
  support::warn_if_cut(text, bytes.name(), context.warnings);
  Profile profile{.events = {{read.event, read.left_out}}};
  if (binary == nullptr) {
    context.warnings.push_back(
        fmt::format("{}: give --binary to see where its counts lie", bytes.name()));
  } else if (!read.counts.is_empty()) {
    add_counts(profile, key_for(*binary), module_for(*binary, read.event, std::move(read.counts)));
  }
  return profile;
}

}  // namespace

std::vector<std::string> list_profiles(const std::string& input,
                                       std::vector<std::string>& warnings) {
  std::error_code ignored;
  if (input == "-" || !fs::is_directory(input, ignored)) return {input};
  std::vector<std::string> files;
  list_folder(input, files, warnings);
  if (files.empty()) support::fail("{}: the folder holds no profiles; check the path", input);
  return files;
}

bool has_counter_map(const std::string& input) {
  std::vector<std::string> ignored;
  return std::ranges::any_of(list_profiles(input, ignored), [](const std::string& path) {
    return kind_of_file(path) == Kind::CounterMap;
  });
}

Profile read_profile(const std::string& path, const ReadContext& context) {
  perf::ByteStream bytes(path);
  const std::string start = start_of(bytes);
  const Kind kind = kind_of(start);
  if (kind == Kind::Unknown) fail_unknown(bytes.name(), start);
  if (kind == Kind::Recording) return read_perf_data(std::move(bytes), path, context);
  if (!context.options.pids.empty() || !context.options.commands.empty()) {
    support::fail(
        "{}: only a recording knows its processes; leave out --pid and --comm, or give them to "
        "'temper merge' with the recording",
        bytes.name());
  }
  if (kind == Kind::Counts) return read_counts_file(path);
  if (kind == Kind::CounterMap) return {};  // read with each of its counts files
  if (kind == Kind::Stored) return read_stored(bytes.read_rest(), bytes.name());
  return read_text(bytes, kind, context);
}

Profile read_profiles(std::span<const std::string> inputs, const ReadContext& context) {
  Profile sum;
  for (const std::string& input : inputs) {
    for (const std::string& path : list_profiles(input, context.warnings)) {
      add(sum, read_profile(path, context));
    }
  }
  return sum;
}

}  // namespace temper::profile
