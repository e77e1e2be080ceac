#include <absl/strings/match.h>

#include "perf/event.h"
#include "profile/bolt/edges.h"
#include "profile/bolt/names.h"
#include "profile/bolt/text.h"
#include "profile/events.h"
#include "support/error.h"
#include "support/text.h"

namespace temper::profile {
namespace {

bool is_word(std::string_view field, const char* word) {
  return absl::EqualsIgnoreCase({field.data(), field.size()}, word);
}

class Parser {
 public:
  Parser(std::string_view text, const std::string& source, const cfg::Program* program)
      : lines_(text, source), program_(program) {
    if (program != nullptr) functions_ = BoltNames(*program).index();
  }

  TextCounts run(const std::string& source) {
    while (lines_.next()) read_line();
    if (program_ == nullptr) return std::move(result_);
    const Accounting& left_out = result_.left_out;
    const uint64_t unknown =
        left_out.samples[Fate::ContradictsCode] + left_out.branches[Fate::ContradictsCode];
    if (unknown > total_ / 20) {
      support::fail(
          "{}: not a profile of {}: {:.0f}% of its counts are in code that the binary lacks, such "
          "as {}; "
          "use the binary that was recorded, with its symbols",
          source, program_->binary().path(), 100 * support::ratio(unknown, total_), first_unknown_);
    }
    normalize(result_.counts);
    edges_to_traces(*program_, result_.counts);
    return std::move(result_);
  }

 private:
  static constexpr uint64_t kUnknown = kOutside - 1;

  void read_line() {
    const std::vector<std::string_view>& fields = lines_.fields();
    // Kinds from 3 up are memory accesses.
    if (is_word(fields[0], "boltedcollection") || fields[0] == "3" || fields[0] == "4" ||
        fields[0] == "5")
      return;
    if (is_word(fields[0], "no_lbr")) {
      has_branches_ = false;
      if (fields.size() == 1) return;
      const size_t colon = fields[1].ends_with(':') ? 1 : 0;
      result_.event = perf::plain_event_name(fields[1].substr(0, fields[1].size() - colon));
    } else if (has_branches_) {
      lines_.expect_fields(8, "KIND NAME OFFSET KIND NAME OFFSET MISPREDICTS COUNT");
      add_branch({address(0), address(3), lines_.decimal(fields[7]), lines_.decimal(fields[6])});
    } else {
      lines_.expect_fields(4, "KIND NAME OFFSET COUNT");
      const uint64_t at = address(0);
      const uint64_t count = lines_.decimal(fields[3]);
      account(at, count, result_.left_out.samples);
      if (at < kUnknown && count != 0) result_.counts.samples.push_back({at, count, count});
    }
  }

  void add_branch(const BranchCount& branch) {
    account(branch.to == kUnknown ? kUnknown : branch.from, branch.count,
            result_.left_out.branches);
    if (branch.count == 0 || branch.from == kUnknown || branch.to == kUnknown) return;
    result_.counts.branches.push_back(branch);
    result_.counts.has_mispredict_flags |= branch.mispredicts != 0;
  }

  void account(uint64_t at, uint64_t count, Tally& left_out) {
    total_ = checked_sum(total_, count);
    if (at >= kUnknown) left_out[at == kOutside ? Fate::Unmapped : Fate::ContradictsCode] += count;
  }

  uint64_t address(size_t field) {
    const std::vector<std::string_view>& fields = lines_.fields();
    const uint64_t offset = lines_.hex(fields[field + 2]);
    if (lines_.decimal(fields[field]) == 0 || program_ == nullptr) return kOutside;
    look_up(fields[field + 1]);
    if (function_ != nullptr && offset < function_->size) return function_->address + offset;
    // BOLT has names of its own for the linker's stubs.
    if (name_.starts_with("__BOLT_PSEUDO_") || name_.ends_with("@PLT")) return kOutside;
    if (first_unknown_.empty()) first_unknown_ = fmt::format("{}+0x{:x}", name_, offset);
    return kUnknown;
  }

  // Most lines name one function twice, and the one that the line before did.
  void look_up(std::string_view escaped) {
    if (std::exchange(escaped_name_, escaped) == escaped) return;
    name_ = escaped;
    for (size_t at = 0; (at = name_.find('\\', at)) < name_.size() - 1; ++at) name_.erase(at, 1);
    const auto found = functions_.find(name_);
    function_ = found == functions_.end() ? nullptr : &(*program_)[found->second];
  }

  Lines lines_;
  const cfg::Program* program_;
  absl::flat_hash_map<std::string, cfg::FunctionId> functions_;
  TextCounts result_{std::string(kUnnamedEvent)};
  bool has_branches_ = true;
  uint64_t total_ = 0;
  std::string_view escaped_name_;
  std::string name_;
  const cfg::Function* function_ = nullptr;
  std::string first_unknown_;
};

}  // namespace

bool is_fdata(std::string_view start) {
  Lines lines(start, "");
  if (!lines.next()) return false;
  const std::vector<std::string_view>& fields = lines.fields();
  if (is_word(fields[0], "no_lbr") || is_word(fields[0], "boltedcollection")) return true;
  // Two long names can fill all of `start`.
  const bool is_cut = start.find_first_of("\r\n") == std::string_view::npos && start.size() > 1000;
  return (fields.size() == 8 || is_cut) &&
         (fields[0] == "0" || fields[0] == "1" || fields[0] == "2");
}

TextCounts read_fdata(std::string_view text, const std::string& source,
                      const cfg::Program* program) {
  return Parser(text, source, program).run(source);
}

}  // namespace temper::profile
