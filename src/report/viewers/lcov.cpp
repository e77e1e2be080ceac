// Writes an lcov tracefile. One statement is many instructions and may be inlined in many places,
// so a line's count is the highest within each copy of it, summed over the copies.

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/functions/ranking.h"
#include "report/functions/stretches.h"
#include "report/sources.h"
#include "report/viewers/viewers.h"
#include "support/text.h"

namespace temper::report {
namespace {

struct Hits {
  uint64_t count = 0;
  bool is_certain = true;

  bool is_reported() const { return count != 0 || is_certain; }
};

struct FileCoverage {
  std::map<uint32_t, Hits> lines;
  std::map<std::pair<uint32_t, std::string>, Hits> functions;  // by line and symbol
};

class Coverage {
 public:
  Coverage(const cfg::Program& program, dwarf::SourceMap sources)
      : program_(program), sources_(std::move(sources)) {}

  void add(const FunctionHeat& heat, const profile::BinaryCounts& counts) {
    const bool is_certain = heat.is_exact;
    copies_.clear();
    if (heat.counted == nullptr) {
      add_code(program_[heat.id].range(), 0);
    } else {
      for (const cfg::BlockId block : heat.counted->graph.blocks.ids()) {
        for (const Stretch& stretch : stretches_of(counts, *heat.counted, block)) {
          add_code(stretch.code, stretch.count);
        }
      }
    }
    for (const auto& [copy, count] : copies_) {
      const auto& [scope, file, line] = copy;
      add_hits(files_[file].lines[line], count, is_certain);
    }
    const dwarf::Location place = place_of(sources_, program_[heat.id].address);
    if (place.line == 0) return;
    // Samples can land in a function and leave its number of entries unknown.
    const uint64_t entries = std::max<uint64_t>(heat.count, heat.temperature != 0 ? 1 : 0);
    add_hits(files_[place.file].functions[{place.line, program_.name(heat.id)}], entries,
             is_certain);
  }

  std::string tracefile() const {
    std::map<std::string_view, const FileCoverage*> by_path;
    for (const auto& [file, coverage] : files_) by_path[sources_.files[file]] = &coverage;
    std::string out;
    for (const auto& [path, coverage] : by_path) {
      const std::string lines = line_records(*coverage);
      if (path.empty() || lines.empty()) continue;
      out += fmt::format("TN:\nSF:{}\n{}{}end_of_record\n", support::printable(path),
                         function_records(*coverage), lines);
    }
    return out;
  }

 private:
  static void add_hits(Hits& hits, uint64_t count, bool is_certain) {
    hits.count += count;
    hits.is_certain &= is_certain;
  }

  void add_code(support::AddressRange range, uint64_t count) {
    for (const dwarf::Row& row : sources_.rows_in(range)) {
      // Other rows mark code that was moved there, and says little about its line.
      if (!row.is_statement) continue;
      auto scope = sources_.scope_at(std::max(row.address, range.begin))
                       .value_or(support::kNone<dwarf::ScopeId>);
      raise(scope, row.location, count);
      // The line of an inlined call ran too, though perhaps less often than a loop in the callee.
      while (scope != support::kNone<dwarf::ScopeId> && sources_.scopes[scope].is_inlined()) {
        const dwarf::Scope& inlined = sources_.scopes[scope];
        scope = inlined.parent;
        raise(scope, inlined.call, std::min<uint64_t>(count, 1));
      }
    }
  }

  void raise(dwarf::ScopeId scope, const dwarf::Location& location, uint64_t count) {
    if (location.line == 0) return;
    uint64_t& highest = copies_[{scope, location.file, location.line}];
    highest = std::max(highest, count);
  }

  static std::string line_records(const FileCoverage& coverage) {
    std::string out;
    size_t found = 0;
    size_t hit = 0;
    for (const auto& [line, hits] : coverage.lines) {
      if (!hits.is_reported()) continue;
      fmt::format_to(std::back_inserter(out), "DA:{},{}\n", line, hits.count);
      ++found;
      hit += hits.count != 0 ? 1 : 0;
    }
    return found == 0 ? "" : out + fmt::format("LF:{}\nLH:{}\n", found, hit);
  }

  static std::string function_records(const FileCoverage& coverage) {
    std::string names;
    std::string counts;
    size_t found = 0;
    size_t hit = 0;
    for (const auto& [function, hits] : coverage.functions) {
      if (!hits.is_reported()) continue;
      std::string name = support::printable(function.second);
      std::ranges::replace(name, ',', ';');  // a comma would end the field
      names += fmt::format("FN:{},{}\n", function.first, name);
      counts += fmt::format("FNDA:{},{}\n", hits.count, name);
      ++found;
      hit += hits.count != 0 ? 1 : 0;
    }
    return fmt::format("{}{}FNF:{}\nFNH:{}\n", names, counts, found, hit);
  }

  const cfg::Program& program_;
  dwarf::SourceMap sources_;
  absl::flat_hash_map<dwarf::FileId, FileCoverage> files_;
  // The lines of the function being added.
  absl::flat_hash_map<std::tuple<dwarf::ScopeId, dwarf::FileId, uint32_t>, uint64_t> copies_;
};

}  // namespace

std::string lcov_tracefile(const cfg::Program& program, const profile::BinaryCounts& counts,
                           const dwarf::DebugInfo& debug_info) {
  const std::vector<profile::CountedFunction> counted = profile::count_functions(program, counts);
  const Ranking ranking = rank_functions(program, counts, counted, kDefaultHotCutoff);
  const bool is_exact = counts.evidence == profile::Evidence::Exact;
  const std::span<const FunctionHeat> functions =
      is_exact ? std::span(ranking.functions) : ranking.with_counts();

  std::vector<support::AddressRange> code = code_of(program, counted);
  for (const FunctionHeat& heat : functions) code.push_back(program[heat.id].range());
  Coverage coverage(program, debug_info.map(std::move(code)));
  for (const FunctionHeat& heat : functions) coverage.add(heat, counts);

  std::string tracefile = coverage.tracefile();
  if (tracefile.empty()) {
    support::fail("{}: none of the code that ran has source lines; build it with -g",
                  program.binary().path());
  }
  return tracefile;
}

}  // namespace temper::report
