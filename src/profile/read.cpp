#include "profile/read.h"

#include <algorithm>
#include <filesystem>

#include "perf/format.h"
#include "profile/recording/read_recording.h"
#include "support/error.h"

namespace temper::profile {
namespace {

namespace fs = std::filesystem;

enum class Kind : uint8_t { Unknown, Recording };

std::string start_of(perf::ByteStream& bytes) {
  constexpr size_t kEnoughToTell = 4096;
  return std::string(support::as_text(bytes.peek(0, kEnoughToTell)));
}

Kind kind_of(std::string_view start) {
  if (perf::is_recording(start)) return Kind::Recording;
  return Kind::Unknown;
}

Kind kind_of_file(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return Kind::Unknown;
  perf::ByteStream bytes(path);
  return kind_of(start_of(bytes));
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
    } else if (kind_of_file(entry) != Kind::Unknown) {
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
  support::fail("{}: {}; give a perf.data, a .temper file, BOLT fdata or pre-aggregated text", name,
                cause);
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

Profile read_profile(const std::string& path, const ReadContext& context) {
  perf::ByteStream bytes(path);
  const std::string start = start_of(bytes);
  const Kind kind = kind_of(start);
  if (kind == Kind::Unknown) fail_unknown(bytes.name(), start);
  const CodeFinder find_code = [&](const ModuleKey& key, const Module& module) {
    const elf::Binary* binary = context.binaries.find(key, module);
    return binary == nullptr ? std::nullopt : std::optional(*binary);
  };
  return read_recording(std::move(bytes), context.options, find_code, context.progress,
                        context.warnings);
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
