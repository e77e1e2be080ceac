// The text form, in which the depth of a line is its number of leading spaces:
//
//   main:1200:1          name, total, head
//    2.1: 40 work:40     line.discriminator, count, call targets
//    3: helper:300       an inlined call and its total
//     0: 10

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "source/llvm/format.h"
#include "support/error.h"

namespace temper::source::llvm {
namespace {

constexpr std::string_view kChecksum = "!CFGChecksum:";

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && absl::ascii_isspace(text.front())) text.remove_prefix(1);
  while (!text.empty() && absl::ascii_isspace(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<uint64_t> parse_number(std::string_view text) {
  uint64_t number = 0;
  if (!absl::SimpleAtoi({text.data(), text.size()}, &number)) return std::nullopt;
  return number;
}

// Takes ":NUMBER" off the end of `text`.
std::optional<uint64_t> take_last_number(std::string_view& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::optional<uint64_t> number = parse_number(text.substr(colon + 1));
  text = trimmed(text.substr(0, colon));
  return number;
}

std::optional<Function> parse_heading(std::string_view line) {
  const std::optional<uint64_t> head = take_last_number(line);
  const std::optional<uint64_t> total = take_last_number(line);
  if (!head || !total || line.empty()) return std::nullopt;
  return Function{line, {.head = *head, .total = *total}};
}

// The lines that are neither blank nor comments.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
  }

  bool advance() {
    while (!rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
      ++number;
      text = trimmed(line);
      indentation = line.substr(0, text.data() - line.data());
      if (!text.empty() && !text.starts_with('#')) return true;
    }
    return false;
  }

  size_t number = 0;
  std::string_view indentation;
  std::string_view text;

 private:
  std::string_view rest_;
};

class TextReader {
 public:
  TextReader(std::string_view text, std::string_view path) : line_(text), path_(path) {}

  Profile read() {
    while (line_.advance()) {
      const size_t depth = line_.indentation.size();
      if (line_.indentation.find('\t') != std::string_view::npos) fail("indentation by spaces");
      if (depth > open_.size()) fail("less indentation");
      if (depth > kDeepestInlining) fail("inlined calls to nest less deeply");
      open_.resize(depth);
      if (depth == 0) {
        read_heading();
      } else if (line_.text.starts_with(kChecksum)) {
        profile_.uses_probes = true;
        open_.back()->checksum = number(parse_number(line_.text.substr(kChecksum.size())));
      } else if (!line_.text.starts_with('!')) {
        read_position_line();
      }
    }
    profile_.sort();
    return std::move(profile_);
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    support::fail("{}: line {}: expected {} in this LLVM text profile; correct the line", path_,
                  line_.number, expected);
  }

  uint64_t number(std::optional<uint64_t> parsed, uint64_t largest = UINT64_MAX) const {
    if (!parsed || *parsed > largest) fail(fmt::format("a number from 0 to {}", largest));
    return *parsed;
  }

  void read_heading() {
    if (line_.text.starts_with('[')) refuse_context_sensitive(path_);
    std::optional<Function> function = parse_heading(line_.text);
    if (!function) fail("NAME:TOTAL:HEAD");
    open_.push_back(&profile_.functions.emplace_back(std::move(*function)).body);
  }

  void read_position_line() {
    const size_t colon = line_.text.find(':');
    if (colon == std::string_view::npos) fail("LINE: COUNT");
    const std::string_view place = line_.text.substr(0, colon);
    const size_t dot = place.find('.');
    Position position{static_cast<uint32_t>(number(parse_number(place.substr(0, dot)), 0xffff))};
    if (dot != std::string_view::npos) {
      position.discriminator = number(parse_number(place.substr(dot + 1)), UINT32_MAX);
    }

    std::string_view rest = trimmed(line_.text.substr(colon + 1));
    if (rest.empty() || absl::ascii_isdigit(rest[0]) || rest[0] == '-') {
      return read_tally(rest, open_.back()->positions[position]);
    }
    const uint64_t total = number(take_last_number(rest));
    Instance& callee = open_.back()->inlined[{position, rest}];
    callee.total = saturating_add(callee.total, total);
    open_.push_back(&callee);
  }

  void read_tally(std::string_view rest, Tally& tally) const {
    size_t end = rest.find_first_of(" \t");
    tally.count = saturating_add(tally.count, number(parse_number(rest.substr(0, end))));
    size_t start = end;
    // A name may hold spaces, so a target runs up to a word that ends in ":NUMBER".
    while (end != std::string_view::npos) {
      end = rest.find_first_of(" \t", end + 1);
      const size_t colon = rest.substr(0, end).rfind(':');
      std::string_view target = rest.substr(start, end - start);
      if (colon == std::string_view::npos || colon < start) continue;
      if (const std::optional<uint64_t> calls = take_last_number(target)) {
        tally.targets[target] = saturating_add(tally.targets[target], *calls);
        start = end;
      }
    }
    if (start != end) fail("CALLEE:COUNT");
  }

  Lines line_;
  std::string_view path_;
  Profile profile_;
  std::vector<Instance*> open_;  // by depth
};

class TextWriter {
 public:
  explicit TextWriter(const Profile& profile) : profile_(profile) {}

  std::string write() {
    std::vector<const Function*> order;
    for (const Function& function : profile_.functions) order.push_back(&function);
    std::ranges::stable_sort(order, std::greater(), [](auto* f) { return f->body.total; });
    for (const Function* function : order) {
      print(FMT_COMPILE("{}:{}:{}\n"), checked(function->name), function->body.total,
            function->body.head);
      write_body(function->body, 1);
    }
    return std::move(out_);
  }

 private:
  template <class Format, class... Values>
  void print(const Format& format, const Values&... values) {
    fmt::format_to(std::back_inserter(out_), format, values...);
  }

  // The form has no way to escape anything.
  static std::string_view checked(std::string_view name) {
    const bool has_break = name.find_first_of("\n\r") != std::string_view::npos;
    if (has_break || name.empty() || absl::ascii_isdigit(name[0]) ||
        std::string_view(" \t#[!").find(name[0]) != std::string_view::npos) {
      support::fail("the function name \"{}\" cannot be written as LLVM text; use --format llvm",
                    name);
    }
    return name;
  }

  void write_position(Position position, size_t depth) {
    out_.append(depth, ' ');
    print(FMT_COMPILE("{}"), position.line);
    if (position.discriminator != 0) print(FMT_COMPILE(".{}"), position.discriminator);
  }

  void write_body(const Instance& body, size_t depth) {
    for (const auto& [position, tally] : body.positions) {
      write_position(position, depth);
      print(FMT_COMPILE(": {}"), tally.count);
      std::vector<std::pair<std::string_view, uint64_t>> targets(tally.targets.begin(),
                                                                 tally.targets.end());
      std::ranges::stable_sort(targets, std::greater(), [](auto& target) { return target.second; });
      for (const auto& [name, count] : targets) print(FMT_COMPILE(" {}:{}"), checked(name), count);
      out_ += '\n';
    }
    for (const auto& [site, callee] : body.inlined) {
      write_position(site.position, depth);
      print(FMT_COMPILE(": {}:{}\n"), checked(site.callee), callee.total);
      write_body(callee, depth + 1);
    }
    if (profile_.uses_probes) {
      out_.append(depth, ' ');
      print(FMT_COMPILE("{} {}\n"), kChecksum, body.checksum);
    }
  }

  const Profile& profile_;
  std::string out_;
};

}  // namespace

std::string write_text(const Profile& profile) { return TextWriter(profile).write(); }

bool is_text_profile(std::string_view text) {
  Lines line(text);
  return line.advance() && parse_heading(line.text);
}

Profile read_text(std::string_view text, std::string_view path) {
  return TextReader(text, path).read();
}

}  // namespace temper::source::llvm
