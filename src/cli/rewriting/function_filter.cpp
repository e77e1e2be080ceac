#include "cli/rewriting/function_filter.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fnmatch.h>

#include <algorithm>

#include "support/error.h"
#include "support/parallel.h"
#include "support/source_name.h"
#include "support/text.h"

namespace temper::cli {
namespace {

bool name_matches(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool matches(const std::string& pattern, const cfg::Program& program, cfg::FunctionId id) {
  uint64_t address = 0;
  if (pattern.starts_with("0x") && absl::SimpleHexAtoi(pattern, &address)) {
    return program[id].range().contains(address);
  }
  if (program.symbols(id).empty()) return name_matches(pattern, program.name(id));
  return std::ranges::any_of(program.symbols(id), [&](const elf::Symbol& symbol) {
    const std::string readable = support::demangle(symbol.name);
    return name_matches(pattern, std::string(symbol.name)) || name_matches(pattern, readable) ||
           name_matches(pattern, readable.substr(0, readable.find('('))) ||
           support::is_source_name(pattern, readable);
  });
}

// A C++ signature has commas of its own.
std::vector<std::string> split_list(const std::string& list) {
  if (list.find_first_of("(<") != std::string::npos) return {list};
  std::vector<std::string> patterns = absl::StrSplit(list, ',', absl::SkipWhitespace());
  for (std::string& pattern : patterns) absl::StripAsciiWhitespace(&pattern);
  return patterns;
}

void mark(const cfg::Program& program, const std::vector<std::string>& lists,
          std::string_view option, bool value, std::vector<bool>& selected) {
  for (const std::string& list : lists) {
    for (const std::string& pattern : split_list(list)) {
      const std::vector<uint8_t> found = support::parallel_map(selected.size(), [&](size_t index) {
        return static_cast<uint8_t>(matches(pattern, program, static_cast<cfg::FunctionId>(index)));
      });
      if (std::ranges::count(found, 1) == 0) {
        support::fail(
            "{}: no function matches {} '{}'; give a name, a pattern with * or a 0x address",
            program.binary().path(), option, pattern);
      }
      for (size_t index = 0; index < found.size(); ++index) {
        if (found[index] != 0) selected[index] = value;
      }
    }
  }
}

}  // namespace

void FunctionFilter::declare(Arguments& arguments) {
  arguments.add("--only", &only_, "Rewrite only these functions: names, * patterns or 0x addresses")
      .value("NAME,...");
  arguments.add("--skip", &skip_, "Leave these functions as they are").value("NAME,...");
}

std::function<bool(cfg::FunctionId)> FunctionFilter::select(const cfg::Program& program) const {
  std::vector<bool> selected(program.functions().size(), only_.empty());
  mark(program, only_, "--only", true, selected);
  mark(program, skip_, "--skip", false, selected);
  return [selected = std::move(selected)](cfg::FunctionId id) {
    return selected[support::index_of(id)];
  };
}

}  // namespace temper::cli
