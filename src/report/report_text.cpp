#include <fmt/core.h>

#include <algorithm>

#include "report/report.h"
#include "report/sources.h"
#include "support/text.h"

namespace temper::report {
namespace {

using support::index_of;
using support::printable;
using support::with_commas;

std::string display_name(const Report& report, const FunctionHeat& heat) {
  return printable(support::demangle(report.program.name(heat.id)));
}

std::string heading(const Report& report) {
  constexpr std::array kOrigins{"inferred from plain samples", "from branch traces", "exact"};
  return fmt::format("{}: counts are {}\nglobal temperature {}; {} of {} have counts\n",
                     printable(report.program.binary().path()),
                     kOrigins[static_cast<size_t>(report.loaded.counts.evidence)],
                     with_commas(report.ranking.global_temperature),
                     with_commas(report.ranking.counted_size),
                     support::counted(report.ranking.functions.size(), "function"));
}

std::string status_suffix(Status status) {
  return status == Status::Ran ? "" : fmt::format(" ({})", describe(status));
}

std::string status_suffix(const FunctionHeat& heat) {
  return heat.is_partial && heat.status() == Status::Ran ? " (partial)"
                                                         : status_suffix(heat.status());
}

std::string_view mispredict_note(std::string_view source) {
  if (source == "hardware") return "mispredictions are those that the hardware flagged";
  if (source == "simulated") return "mispredictions are simulated, by a two-bit predictor";
  return "mispredictions are unknown: this profile has neither hardware flags nor ordered traces";
}

class DetailPrinter {
 public:
  explicit DetailPrinter(const Report& report) : report_(report) {}

  std::string print(const FunctionDetail& function) {
    std::string out = function_heading(function);
    for (const cfg::BlockId id : function.blocks.ids()) {
      const BlockDetail& block = function.blocks[id];
      out += fmt::format("\nblock {} at {:#x}: count {}{}", index_of(id), block.range.begin,
                         with_commas(block.count),
                         status_suffix(function.heat.status_of(block.count)));
      if (block.mispredicts) {
        out += fmt::format(", mispredicted {} ({:.1f}%)", with_commas(*block.mispredicts),
                           100 * block.mispredict_ratio());
      }
      out += '\n' + instructions(block) + exits(block);
    }
    return out;
  }

 private:
  std::string function_heading(const FunctionDetail& function) const {
    const FunctionHeat& heat = function.heat;
    std::string out =
        fmt::format("\n{} at {:#x}{}\ncount {}{}, temperature {}, percentile {:.4f}{}\n",
                    display_name(report_, heat), report_.program[heat.id].address,
                    function.file.empty() ? "" : " in " + printable(function.file),
                    with_commas(heat.count), status_suffix(heat.status()),
                    with_commas(heat.temperature), heat.percentile, heat.is_hot ? ", hot" : "");
    if (heat.is_partial) out += "the exact counts cover it only in part, or not at all\n";
    if (function.doubt != cfg::Doubt::None) {
      out += fmt::format("it {}, so blocks may be missing\n", cfg::describe(function.doubt));
    }
    return out;
  }

  std::string instructions(const BlockDetail& block) {
    std::string out;
    const InstructionDetail* previous = nullptr;
    for (const InstructionDetail& each : block.instructions) {
      const bool same_line =
          previous != nullptr && previous->line == each.line && previous->file == each.file;
      if (each.line != 0 && !same_line) out += source_line(each.file, each.line);
      out += fmt::format("    {:>8x}  {}\n", each.address, printable(each.text));
      previous = &each;
    }
    return out;
  }

  std::string source_line(const std::string& file, uint32_t line) {
    std::string text(sources_.line(file, line));
    std::ranges::replace(text, '\t', ' ');
    text.erase(0, text.find_first_not_of(' '));
    return fmt::format("  {}:{}{}\n", printable(file.substr(file.rfind('/') + 1)), line,
                       text.empty() ? "" : "  " + printable(text));
  }

  static std::string exits(const BlockDetail& block) {
    std::string out;
    for (const CallDetail& call : block.calls) {
      out += fmt::format("  calls {}: {}\n", printable(call.callee), with_commas(call.count));
    }
    for (const SuccessorDetail& next : block.successors) {
      out += fmt::format("  -> block {} ({}): {} ({:.1f}%)\n", index_of(next.block),
                         describe(next.kind), with_commas(next.count), 100 * next.ratio);
    }
    return out;
  }

  const Report& report_;
  SourceText sources_;
};

}  // namespace

std::string functions_text(const Report& report, size_t limit) {
  const Ranking& ranking = report.ranking;
  std::string out = heading(report);
  out += fmt::format("* marks the hot ones, whose percentile is below {}\n\n", ranking.hot_cutoff);
  out += fmt::format("{:>15} {:>17} {:>7} {:>10}   function\n", "count", "temperature", "share",
                     "percentile");
  const size_t shown = std::min(limit, ranking.functions.size());
  for (const FunctionHeat& heat : std::span(ranking.functions).first(shown)) {
    out += fmt::format("{:>15} {:>17} {:>6.2f}% {:>10.4f} {} {}{}\n", with_commas(heat.count),
                       with_commas(heat.temperature),
                       100 * support::ratio(heat.temperature, ranking.global_temperature),
                       heat.percentile, heat.is_hot ? '*' : ' ', display_name(report, heat),
                       status_suffix(heat));
  }
  if (shown < ranking.functions.size()) {
    out += fmt::format("and {} more; --all lists them\n",
                       with_commas(ranking.functions.size() - shown));
  }
  return out;
}

std::string details_text(const Report& report, const std::vector<FunctionDetail>& details) {
  std::string out = heading(report).append(mispredict_note(report.mispredict_source())) + '\n';
  DetailPrinter printer(report);
  for (const FunctionDetail& function : details) out += printer.print(function);
  return out;
}

}  // namespace temper::report
