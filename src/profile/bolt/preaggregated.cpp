#include <absl/strings/ascii.h>

#include "perf/event.h"
#include "profile/bolt/text.h"
#include "profile/events.h"
#include "support/error.h"

namespace temper::profile {
namespace {

class Parser {
 public:
  Parser(std::string_view text, const std::string& source, const elf::Binary* binary)
      : lines_(text, source), binary_(binary) {}

  TextCounts run(const std::string& source) {
    while (lines_.next()) read_line();
    if (binary_ != nullptr && result_.counts.is_empty() && !foreign_id_.empty()) {
      support::fail(
          "{}: it is a profile of build id {}, not of {}; use the binary that was recorded", source,
          foreign_id_, binary_->path());
    }
    return std::move(result_);
  }

 private:
  // The letter's case says only where a run was entered from.
  void read_line() {
    const std::vector<std::string_view>& fields = lines_.fields();
    const char kind = fields[0].size() == 1 ? absl::ascii_toupper(fields[0][0]) : '?';
    if (kind == 'B') {
      if (fields.size() != 4) lines_.expect_fields(5, "B FROM TO COUNT MISPREDICTS");
      add_branch(address(1), address(2), count(3), fields.size() == 5 ? count(4) : 0);
    } else if (kind == 'F' || (kind == 'R' && fields.size() == 4)) {
      lines_.expect_fields(4, "F START END COUNT");
      add_range(address(1), address(2), count(3));
    } else if (kind == 'T' || kind == 'R') {
      lines_.expect_fields(5, "T FROM TO END COUNT");
      add_branch(address(1), address(2), count(4), 0);
      add_range(address(2), address(3), count(4));
    } else if (kind == 'S') {
      lines_.expect_fields(3, "S ADDRESS COUNT");
      add_sample(address(1), count(2));
    } else if (kind == 'E') {
      lines_.expect_fields(2, "E EVENT");
      set_event(perf::plain_event_name(fields[1]));
    } else {
      lines_.fail("expected a line that starts with B, F, f, r, T, R, S or E");
    }
  }

  uint64_t count(size_t field) const { return lines_.decimal(lines_.fields()[field]); }

  // "X:" marks an address elsewhere, and "BUILDID:" says whose it is.
  uint64_t address(size_t field) {
    const std::string_view text = lines_.fields()[field];
    const size_t colon = text.find(':');
    const uint64_t value = text == "-1" ? kOutside : lines_.hex(text.substr(colon + 1));
    if (binary_ == nullptr) return kOutside;
    if (colon != std::string_view::npos) {
      const std::string owner = absl::AsciiStrToLower(std::string(text.substr(0, colon)));
      if (comparable_build_id(owner) != comparable_build_id(binary_->build_id())) {
        if (owner != "x") foreign_id_ = owner;
        return kOutside;
      }
    }
    return binary_->is_executable(value) ? value : kOutside;
  }

  void set_event(const std::string& event) {
    if (result_.event != kUnnamedEvent && result_.event != event) {
      lines_.fail(fmt::format("'{}' is a second event, and needs a file of its own", event));
    }
    result_.event = event;
  }

  void add_branch(uint64_t from, uint64_t to, uint64_t count, uint64_t mispredicts) {
    if (from == kOutside) grow(result_.left_out.branches, count);
    if (count == 0 || (from == kOutside && to == kOutside)) return;
    result_.counts.branches.push_back({from, to, count, mispredicts});
    result_.counts.has_mispredict_flags |= mispredicts != 0;
  }

  void add_range(uint64_t first, uint64_t last, uint64_t count) {
    if (count != 0 && first <= last && last != kOutside)
      result_.counts.ranges.push_back({first, last, count});
  }

  void add_sample(uint64_t at, uint64_t count) {
    if (at == kOutside) return grow(result_.left_out.samples, count);
    if (count != 0) result_.counts.samples.push_back({at, count, count});
  }

  static void grow(Tally& tally, uint64_t count) {
    tally[Fate::Unmapped] = checked_sum(tally[Fate::Unmapped], count);
  }

  Lines lines_;
  const elf::Binary* binary_;
  TextCounts result_{std::string(kUnnamedEvent)};
  std::string foreign_id_;
};

}  // namespace

bool is_preaggregated(std::string_view start) {
  Lines lines(start, "");
  if (!lines.next() || lines.fields()[0].size() != 1) return false;
  const size_t count = lines.fields().size();
  const char kind = absl::ascii_toupper(lines.fields()[0][0]);
  if (kind == 'E') return count == 2;
  return std::string_view("BFRTS").find(kind) != std::string_view::npos && count >= 3 && count <= 5;
}

TextCounts read_preaggregated(std::string_view text, const std::string& source,
                              const elf::Binary* binary) {
  return Parser(text, source, binary).run(source);
}

}  // namespace temper::profile
