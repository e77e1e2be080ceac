#include "source/groups/commands.h"

#include <absl/strings/ascii.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/mapped_file.h"

namespace temper::source::groups {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view kDatabaseName = "compile_commands.json";
constexpr int kDeepestJson = 16;

enum class Quoting : uint8_t { Shell, BackslashOnly };

Words split(std::string_view line, Quoting quoting) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote == 0 && absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes = c == '\\' && i + 1 < line.size() && quote != '\'' &&
                         (quote == 0 || std::string_view("\"\\$`").find(line[i + 1]) != line.npos);
    if (escapes) {
      words.back() += line[++i];
    } else if (quoting == Quoting::Shell && (quote != 0 ? c == quote : c == '"' || c == '\'')) {
      quote = quote != 0 ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// A response file that is gone stays as a word, which still has to match.
Words with_response_files(Words words, std::string_view directory) {
  Words expanded;
  for (std::string& word : words) {
    const std::string file = word.starts_with('@') ? resolve(directory, word.substr(1)) : "";
    if (file.empty() || !is_file(file)) {
      expanded.push_back(std::move(word));
      continue;
    }
    const Words more =
        split(support::as_text(support::MappedFile::open(file).bytes()), Quoting::Shell);
    expanded.insert(expanded.end(), more.begin(), more.end());
  }
  return expanded;
}

CompileCommand read_entry(const nlohmann::json& entry, const fs::path& folder) {
  const std::string directory = resolve(folder.native(), entry.at("directory").get<std::string>());
  Words words = entry.contains("arguments")
                    ? entry.at("arguments").get<Words>()
                    : split(entry.at("command").get<std::string>(), Quoting::Shell);
  if (!words.empty()) words.erase(words.begin());
  return parse_command(with_response_files(std::move(words), directory), directory,
                       entry.at("file").get<std::string>());
}

std::string read_source_root(const fs::path& cache) {
  if (!is_file(cache)) return {};
  constexpr std::string_view kKey = "\nCMAKE_HOME_DIRECTORY:INTERNAL=";
  const support::MappedFile file = support::MappedFile::open(cache);
  std::string_view text = support::as_text(file.bytes());
  const size_t key = text.find(kKey);
  if (key == std::string_view::npos) return {};
  text.remove_prefix(key + kKey.size());
  return std::string(text.substr(0, text.find_first_of("\r\n")));
}

// Clang's lines name their source. GCC writes to the same section, and its lines do not.
std::optional<Words> find_line_in_section(const elf::Binary& binary, std::string_view source) {
  const elf::Section* section = binary.find_section(".GCC.command.line");
  if (section == nullptr) return std::nullopt;
  const std::string_view text = support::as_text(binary.contents(*section));
  const std::string_view name = source.substr(source.rfind('/') + 1);
  for (size_t at = text.find(name); at < text.size(); at = text.find(name, at + 1)) {
    const size_t begin = text.rfind('\0', at) + 1;
    Words words = split(text.substr(begin, text.find('\0', at) - begin), Quoting::BackslashOnly);
    if (std::ranges::count(words, source) != 0) return Words(words.begin() + 1, words.end());
  }
  return std::nullopt;
}

}  // namespace

CompilationDatabase read_database(const std::string& path) {
  std::error_code ignored;
  CompilationDatabase database{
      fs::is_directory(path, ignored) ? (fs::path(path) / kDatabaseName).native() : path};
  const support::MappedFile file = support::MappedFile::open(database.path);
  const fs::path folder = fs::absolute(database.path).parent_path();
  const auto refuse = [&](std::string_view cause) {
    support::fail(
        "{}: not a compilation database ({}); have CMake write one with "
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        database.path, cause);
  };
  // Each entry is dropped once it is read.
  using Event = nlohmann::json::parse_event_t;
  const auto on_event = [&](int depth, Event event, const nlohmann::json& value) {
    if (depth > kDeepestJson) refuse("it nests too deeply");
    if (depth == 0 && event != Event::array_start && event != Event::array_end) refuse("no list");
    if (depth != 1 || event == Event::object_start) return true;
    database.commands.push_back(read_entry(value, folder));
    return false;
  };
  try {
    std::ignore = nlohmann::json::parse(support::as_text(file.bytes()), on_event);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    refuse(message.substr(message.find(' ') + 1));
  }
  database.source_root = read_source_root(folder / "CMakeCache.txt");
  return database;
}

std::optional<std::string> find_database(const std::string& binary) {
  for (fs::path folder = fs::absolute(binary).lexically_normal(); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (is_file(folder / kDatabaseName)) return folder / kDatabaseName;
  }
  return std::nullopt;
}

std::optional<RecordedCommand> find_recorded_command(const elf::Binary& binary,
                                                     const dwarf::UnitDescription& unit) {
  const size_t flags = unit.producer.find(" -");
  const std::optional<Words> words =
      flags != std::string_view::npos ? split(unit.producer.substr(flags), Quoting::BackslashOnly)
                                      : find_line_in_section(binary, unit.name);
  if (!words) return std::nullopt;
  return RecordedCommand{parse_command(*words, unit.directory, unit.name),
                         !unit.producer.starts_with("GNU ")};
}

}  // namespace temper::source::groups
