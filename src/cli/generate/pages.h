// The command table as a manual page and as shell completions.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace temper::cli {

struct ArgumentUsage {
  enum class Kind : uint8_t {
    Positional,
    Switch,
    Value,
    OptionalValue,  // which can only follow "="
  };

  Kind kind = Kind::Switch;
  std::vector<std::string> spellings;  // with their dashes
  std::string value_name;
  std::vector<std::string> choices;
  std::string help;
  bool is_required = false;
  bool repeats = false;
  bool takes_file = false;
};

struct CommandUsage {
  std::string_view name;
  std::string_view summary;
  std::vector<ArgumentUsage> positionals;
  std::vector<ArgumentUsage> options;
  bool runs_command = false;  // given after "--"
};

std::string manual_page(std::span<const CommandUsage> commands);
std::string bash_completions(std::span<const CommandUsage> commands);
std::string zsh_completions(std::span<const CommandUsage> commands);
std::string fish_completions(std::span<const CommandUsage> commands);

}  // namespace temper::cli
