// BOLT's two text formats: fdata, which names functions, and pre-aggregated text, which has
// link-time addresses.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cfg/program.h"
#include "profile/accounting.h"
#include "profile/binary_counts.h"

namespace temper::profile {

// Each looks at the first line of `start`.
bool is_fdata(std::string_view start);
bool is_preaggregated(std::string_view start);

// What a text profile holds, by the link-time addresses of one binary.
struct TextCounts {
  std::string event;
  BinaryCounts counts;
  // Counts that lie elsewhere, or name a function that the binary lacks.
  Accounting left_out;
};

// Without a binary, all counts are left out as Fate::Unmapped. `source` names the text in errors.
TextCounts read_fdata(std::string_view text, const std::string& source,
                      const cfg::Program* program);
TextCounts read_preaggregated(std::string_view text, const std::string& source,
                              const elf::Binary* binary);

// The lines of a text, as fields. Skips a byte-order mark, blank lines and # comments.
class Lines {
 public:
  Lines(std::string_view text, std::string_view source);

  bool next();
  // For a reader that may know the coming line already: all up to the next line feed, or
  // nothing if that is far off, as in a text whose lines end otherwise.
  std::string_view peek() const {
    const size_t end = rest_.substr(0, kLongestPeek).find('\n');
    return rest_.substr(0, end == std::string_view::npos ? 0 : end);
  }
  void skip(std::string_view peeked) {
    rest_.remove_prefix(peeked.size() + 1);
    ++line_;
  }
  // A backslash keeps the character after it inside a field; both stay in the result.
  const std::vector<std::string_view>& fields() const { return fields_; }
  void expect_fields(size_t count, std::string_view form) const;
  uint64_t decimal(std::string_view field) const { return number(field, 10); }
  uint64_t hex(std::string_view field) const { return number(field, 16); }
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  static constexpr size_t kLongestPeek = 4096;

  uint64_t number(std::string_view field, int base) const;

  std::string_view rest_;
  std::string_view source_;
  size_t line_ = 0;
  std::vector<std::string_view> fields_;
};

}  // namespace temper::profile
