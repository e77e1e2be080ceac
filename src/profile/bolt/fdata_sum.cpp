#include "profile/bolt/fdata_sum.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

#include "perf/byte_stream.h"
#include "profile/bolt/text.h"
#include "support/error.h"
#include "support/text.h"

namespace temper::profile {
namespace {

// What the lines before the records say.
struct Heading {
  bool is_of_optimized_binary = false;
  std::string samples;  // the "no_lbr" line; empty in a profile of branches

  bool operator==(const Heading&) const = default;
};

std::string join(std::span<const std::string_view> fields) {
  std::string text;
  for (const std::string_view field : fields) text.append(text.empty() ? "" : " ").append(field);
  return text;
}

// Takes a space and a decimal number off the end of `line`.
bool take_last_number(std::string_view& line, uint64_t& number) {
  const size_t space = line.rfind(' ');
  if (space == std::string_view::npos) return false;
  const char* end = line.data() + line.size();
  const auto [stop, error] = std::from_chars(line.data() + space + 1, end, number);
  line = line.substr(0, space);
  return error == std::errc() && stop == end;
}

class FdataSum {
 public:
  void add_file(const std::string& path, std::vector<std::string>& warnings) {
    const std::vector<uint8_t> bytes = perf::ByteStream(path).read_rest();
    Lines lines(support::as_text(bytes), path);
    support::warn_if_cut(support::as_text(bytes), path, warnings);
    Heading heading;
    bool has_line = lines.next();
    while (has_line && read_heading(lines.fields(), heading)) has_line = lines.next();
    if (!has_line) return;
    if (!is_fdata(support::as_text(bytes))) {
      support::fail("{}: not fdata; 'temper merge' sums other kinds of profile", path);
    }
    if (first_path_.empty()) std::tie(first_path_, heading_) = std::tie(path, heading);
    if (heading != heading_) {
      support::fail(
          "{}: its 'no_lbr' or 'boltedcollection' line differs from that of {}; merge "
          "only profiles that were made in the same way",
          path, first_path_);
    }
    for (; has_line; has_line = lines.next()) {
      add_record(lines);
      for (std::string_view line; add_if_known(line = lines.peek());) lines.skip(line);
    }
  }

  std::string write() const {
    if (records_.empty()) return {};
    std::vector<std::string> lines;
    for (const auto& [place, sum] : records_) {
      lines.push_back(sum.is_branch ? fmt::format("{} {} {}\n", place, sum.mispredicts, sum.count)
                                    : fmt::format("{} {}\n", place, sum.count));
    }
    // BOLT wants memory accesses last, which is where their kinds sort.
    std::ranges::sort(lines);
    std::string text = heading_.is_of_optimized_binary ? "boltedcollection\n" : "";
    if (!heading_.samples.empty()) text += heading_.samples + '\n';
    for (const std::string& line : lines) text += line;
    return text;
  }

 private:
  struct Sum {
    uint64_t count = 0;
    uint64_t mispredicts = 0;
    bool is_branch = false;

    void add(const Sum& more) {
      count = checked_sum(count, more.count);
      mispredicts = checked_sum(mispredicts, more.mispredicts);
      is_branch = more.is_branch;
    }
  };

  static bool read_heading(std::span<const std::string_view> fields, Heading& heading) {
    const std::string word = absl::AsciiStrToLower(std::string(fields[0]));
    if (word == "boltedcollection") return heading.is_of_optimized_binary = true;
    if (word != "no_lbr") return false;
    heading.samples = fields.size() > 1 ? word + ' ' + join(fields.subspan(1)) : word;
    return true;
  }

  // Most lines name a place that another file has named, spelt as we would. They need no parsing.
  bool add_if_known(std::string_view line) {
    Sum more{.is_branch = heading_.samples.empty()};
    if (!take_last_number(line, more.count)) return false;
    if (more.is_branch && !take_last_number(line, more.mispredicts)) return false;
    const auto known = records_.find(absl::string_view(line.data(), line.size()));
    if (known == records_.end() || known->second.is_branch != more.is_branch) return false;
    known->second.add(more);
    return true;
  }

  void add_record(const Lines& lines) {
    const std::span<const std::string_view> fields = lines.fields();
    const bool is_access = lines.decimal(fields[0]) >= 3;
    const bool is_branch = !is_access && heading_.samples.empty();
    if (is_access) {
      lines.expect_fields(7, "KIND NAME OFFSET KIND NAME OFFSET COUNT");
    } else if (is_branch) {
      lines.expect_fields(8, "KIND NAME OFFSET KIND NAME OFFSET MISPREDICTS COUNT");
    } else {
      lines.expect_fields(4, "KIND NAME OFFSET COUNT");
    }
    std::string place = fmt::format("{} {} {:x}", fields[0], fields[1], lines.hex(fields[2]));
    if (is_access || is_branch) {
      place += fmt::format(" {} {} {:x}", fields[3], fields[4], lines.hex(fields[5]));
    }
    records_[std::move(place)].add(
        {lines.decimal(fields.back()), is_branch ? lines.decimal(fields[6]) : 0, is_branch});
  }

  std::string first_path_;
  Heading heading_;
  absl::flat_hash_map<std::string, Sum> records_;
};

}  // namespace

std::string sum_fdata(std::span<const std::string> paths, std::vector<std::string>& warnings) {
  FdataSum sum;
  for (const std::string& path : paths) sum.add_file(path, warnings);
  return sum.write();
}

}  // namespace temper::profile
