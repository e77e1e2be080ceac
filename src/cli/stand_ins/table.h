#pragma once

#include <string_view>
#include <vector>

#include "cli/command.h"

namespace temper::cli {

// One flag of another tool.
struct Flag {
  enum class Kind : uint8_t { Switch, Value, Required };
  struct Choice {
    std::string_view given;
    std::string_view passed;
  };

  // Spellings, without dashes; none for the tool's positional arguments.
  std::vector<std::string_view> names;
  Kind kind = Kind::Value;
  // temper's option, or kPositional. Empty where temper does the right thing unasked.
  std::string_view option;
  std::string_view fallback;
  std::vector<Choice> choices;  // if any, other values are refused
};

constexpr std::string_view kPositional = "--";

struct StandIn {
  std::string_view name;
  CommandEntry command;
  std::vector<std::string_view> fixed_words;
  std::vector<Flag> flags;
  // A refused flag that has a replacement.
  struct {
    std::string_view flag;
    std::string_view text;
  } advice;
};

const std::vector<StandIn>& stand_ins();

}  // namespace temper::cli
