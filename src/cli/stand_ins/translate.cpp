// The real tools parse with gflags or LLVM's library. Both take one dash or two, and a value after
// "=" or as the next word. A switch takes a value only after "=", and gflags negates one with "no".

#include "cli/stand_ins/translate.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <map>

#include "cli/parser.h"
#include "support/error.h"

namespace temper::cli {
namespace {

std::string dashed(std::string_view name) {
  return fmt::format("{}{}", name.size() > 2 ? "--" : "-", name);
}

std::string help(const StandIn& tool) {
  std::string text =
      fmt::format("temper, standing in for {}. It takes these flags:\n\n", tool.name);
  for (const Flag& flag : tool.flags) {
    for (const std::string_view name : flag.names) {
      std::string line = "  " + dashed(name);
      for (const Flag::Choice& choice : flag.choices) {
        line.append(&choice == flag.choices.data() ? "=" : "|").append(choice.given);
      }
      if (flag.kind != Flag::Kind::Switch && flag.choices.empty()) line += "=VALUE";
      if (!flag.fallback.empty()) line += fmt::format(" (default: {})", flag.fallback);
      text += line + (flag.option.empty() ? " (no effect)\n" : "\n");
    }
  }
  return text;
}

class Translator {
 public:
  Translator(const StandIn& tool, std::span<const std::string> words) : tool_(tool), rest_(words) {}

  std::vector<std::string> translate() {
    for (bool flags_ended = false; !rest_.empty();) {
      const std::string& word = take();
      if (flags_ended || word.size() < 2 || word[0] != '-') {
        add_positional(word);
      } else if (word == "--") {
        flags_ended = true;
      } else {
        read_flag(word);
      }
    }
    std::vector<std::string> words(tool_.fixed_words.begin(), tool_.fixed_words.end());
    for (const Flag& flag : tool_.flags) pass_on(flag, words);
    words.emplace_back(kPositional);
    words.insert(words.end(), positional_.begin(), positional_.end());
    return words;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause, std::string_view advice = "") const {
    throw support::UsageError(fmt::format(
        "{}: {}; {}", tool_.name, cause,
        advice.empty() ? fmt::format("see '{} --help'", tool_.name) : std::string(advice)));
  }

  const std::string& take() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  const Flag* find(std::string_view name) const {
    const auto found = std::ranges::find_if(
        tool_.flags, [&](const Flag& flag) { return std::ranges::count(flag.names, name) != 0; });
    return found == tool_.flags.end() ? nullptr : &*found;
  }

  void add_positional(const std::string& word) {
    if (std::ranges::none_of(tool_.flags, [](const Flag& flag) { return flag.names.empty(); })) {
      refuse(fmt::format("unexpected argument '{}'", word));
    }
    positional_.push_back(word);
  }

  void read_flag(std::string_view word) {
    const std::string_view spelled = word.substr(0, word.find('='));
    const std::string_view name = spelled.substr(spelled.starts_with("--") ? 2 : 1);
    const bool has_value = spelled.size() < word.size();
    const Flag* flag = find(name);
    const Flag* negated = name.starts_with("no") && !has_value ? find(name.substr(2)) : nullptr;
    if (flag == nullptr && negated != nullptr && negated->kind == Flag::Kind::Switch) {
      values_[negated] = "false";
      return;
    }
    if (flag == nullptr) {
      refuse(fmt::format("temper does not take {}", spelled),
             name == tool_.advice.flag ? tool_.advice.text : "");
    }
    std::string& value = values_[flag];
    if (has_value) {
      value = word.substr(spelled.size() + 1);
    } else if (flag->kind == Flag::Kind::Switch) {
      value = "true";
    } else {
      value = rest_.empty() ? "" : take();
    }
    if (value.empty()) refuse(fmt::format("{} needs a value", spelled));
    if (bool is_on = false; flag->kind == Flag::Kind::Switch) {
      if (!absl::SimpleAtob(value, &is_on)) refuse(fmt::format("{} is true or false", spelled));
      value = is_on ? "true" : "false";
    }
  }

  void pass_on(const Flag& flag, std::vector<std::string>& words) {
    if (flag.names.empty()) {
      if (positional_.empty()) refuse("no input file given");
      return;
    }
    const auto given = values_.find(&flag);
    std::string_view value = given != values_.end() ? given->second : flag.fallback;
    if (value.empty()) {
      if (flag.kind == Flag::Kind::Required) refuse(dashed(flag.names[0]) + " is required");
      return;
    }
    if (!flag.choices.empty()) {
      const auto choice = std::ranges::find(flag.choices, value, &Flag::Choice::given);
      if (choice == flag.choices.end()) {
        refuse(fmt::format("temper does not take {}={}", dashed(flag.names[0]), value));
      }
      value = choice->passed;
    }
    if (flag.option == kPositional) {
      positional_.emplace_back(value);
    } else if (!flag.option.empty()) {
      words.push_back(fmt::format("{}={}", flag.option, value));
    }
  }

  const StandIn& tool_;
  std::span<const std::string> rest_;
  std::map<const Flag*, std::string> values_;  // the last given of each
  std::vector<std::string> positional_;
};

}  // namespace

const StandIn* find_stand_in(std::string_view program) {
  std::string_view name = program.substr(program.rfind('/') + 1);
  // Distributions add LLVM's release, as in "perf2bolt-22".
  const size_t last = name.find_last_not_of("0123456789");
  if (last != std::string_view::npos && name[last] == '-') name = name.substr(0, last);
  const auto found = std::ranges::find(stand_ins(), name, &StandIn::name);
  return found == stand_ins().end() ? nullptr : &*found;
}

int run_stand_in(const StandIn& tool, std::span<const std::string> words, Console& console) {
  if (std::ranges::any_of(words, [](const std::string& word) {
        return word == "--help" || word == "-help" || word == "-h";
      })) {
    console.print(help(tool));
    return 0;
  }
  return parse_and_run(tool.command, Translator(tool, words).translate(), console);
}

}  // namespace temper::cli
