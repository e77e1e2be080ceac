#include "profile/accounting.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <numeric>

#include "support/text.h"

namespace temper::profile {
namespace {

struct Wording {
  std::string_view key;
  std::string_view phrase;
};

constexpr std::array<Wording, kFateCount> kWordings{{
    {"this_binary", "in this binary"},
    {"other_binaries", "in other binaries"},
    {"kernel", "in the kernel"},
    {"jit", "in JIT code"},
    {"unmapped", "at unmapped addresses"},
    {"other_events", "of other events"},
    {"other_processes", "in other processes"},
    {"damaged", "dropped as damaged"},
    {"empty", "dropped as empty"},
    {"duplicate", "dropped as duplicates"},
    {"wrong_path", "dropped as wrong-path"},
    {"not_a_trace", "dropped as not a trace"},
    {"contradicts_code", "dropped as contradicting the code"},
    {"unmatched", "in code with no match here"},
}};

std::string describe(const Tally& tally, std::string line) {
  std::string_view separator = ": ";
  for (const Fate fate : tally.fates()) {
    line += fmt::format("{}{} ({:.1f}%) {}", separator, support::with_commas(tally[fate]),
                        100 * support::ratio(tally[fate], tally.total()), describe(fate));
    separator = ", ";
  }
  return line;
}

}  // namespace

std::string_view describe(Fate fate) { return kWordings[static_cast<size_t>(fate)].phrase; }

std::string_view key_of(Fate fate) { return kWordings[static_cast<size_t>(fate)].key; }

uint64_t Tally::total() const { return std::accumulate(parts.begin(), parts.end(), uint64_t{0}); }

std::vector<Fate> Tally::fates() const {
  std::vector<Fate> result;
  for (size_t index = 0; index < kFateCount; ++index) {
    if (parts[index] != 0) result.push_back(static_cast<Fate>(index));
  }
  return result;
}

std::vector<std::string> describe(const Accounting& accounting) {
  std::vector<std::string> lines;
  if (const uint64_t total = accounting.samples.total(); total != 0) {
    lines.push_back(describe(accounting.samples, support::counted(total, "sample")));
  }
  if (const uint64_t total = accounting.branches.total(); total != 0) {
    const std::string_view noun = total == 1 ? " branch" : " branches";
    lines.push_back(describe(accounting.branches, support::with_commas(total).append(noun)));
  }
  return lines;
}

std::vector<std::string> describe_whole(const Accounting& accounting) {
  std::vector<std::string> lines = describe(accounting);
  for (std::string& line : lines) absl::StrReplaceAll({{"other binaries", "binaries"}}, &line);
  return lines;
}

}  // namespace temper::profile
