#include "report/sources.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "support/error.h"
#include "support/mapped_file.h"

namespace temper::report {
namespace {

constexpr size_t kLargestSourceFile = size_t{64} << 20;
// Generated code can have a whole table on one line.
constexpr size_t kLongestSourceLine = 400;

std::vector<std::string> read_lines(const std::string& path) {
  support::MappedFile file;
  try {
    file = support::MappedFile::open(path);
  } catch (const support::Error&) {
    return {};  // the sources are often on another machine
  }
  if (file.bytes().size() > kLargestSourceFile) return {};
  const std::string_view bytes = support::as_text(file.bytes());
  const absl::string_view text = absl::StripPrefix({bytes.data(), bytes.size()}, "\xef\xbb\xbf");
  std::vector<std::string> lines;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    lines.emplace_back(absl::StripTrailingAsciiWhitespace(line).substr(0, kLongestSourceLine));
  }
  return lines;
}

}  // namespace

std::string symbol_at(const cfg::Program& program, uint64_t address) {
  if (address == profile::kOutside) return "[other code]";
  const std::optional<cfg::FunctionId> function = program.function_containing(address);
  return function ? program.name(*function) : "[no function]";
}

std::vector<support::AddressRange> code_of(const cfg::Program& program,
                                           std::span<const profile::CountedFunction> functions) {
  std::vector<support::AddressRange> code;
  for (const profile::CountedFunction& function : functions) {
    for (const cfg::FunctionId region : function.graph.regions) {
      code.push_back(program[region].range());
    }
  }
  return code;
}

Sources::Sources(const cfg::Program& program)
    : debug_info_(dwarf::DebugInfo::open(program.binary(), program.debug_file())) {}

dwarf::SourceMap Sources::map(std::vector<support::AddressRange> code) const {
  return debug_info_ ? debug_info_->map(std::move(code)) : dwarf::SourceMap{};
}

dwarf::Location place_of(const dwarf::SourceMap& sources, uint64_t address) {
  const std::vector<dwarf::Frame> stack = sources.stack_at(address);
  if (stack.empty()) return {};
  const auto& [routine, location] = stack.back();
  // GCC can give a method the line of its declaration in a header.
  const bool is_declared_here =
      routine != nullptr && routine->line != 0 && routine->file == location.file;
  return {location.file, is_declared_here ? routine->line : location.line};
}

std::string_view SourceText::line(const std::string& path, uint32_t number) {
  const auto [entry, is_new] = files_.try_emplace(path);
  if (is_new) entry->second = read_lines(path);
  if (number == 0 || number > entry->second.size()) return {};
  return entry->second[number - 1];
}

std::vector<std::string> SourceText::paths() const {
  std::vector<std::string> paths;
  for (const auto& [path, lines] : files_) paths.push_back(path);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace temper::report
