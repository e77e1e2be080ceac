#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "cli/generate/pages.h"

namespace temper::cli {
namespace {

using Kind = ArgumentUsage::Kind;

std::string sh_word(const std::string& text) {
  return "'" + absl::StrReplaceAll(text, {{"'", "'\\''"}}) + "'";
}

std::string fish_word(const std::string& text) {
  return "'" + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}}) + "'";
}

// Inside one of the specifications that zsh's _arguments and _describe take.
std::string zsh_field(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string choices_of(const ArgumentUsage& argument) {
  return absl::StrJoin(argument.choices, " ");
}

// Bash makes three words of --name=value. With no answer from here, it offers files.
constexpr std::string_view kBashOpening = R"(_temper() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} offers='' index
  if [[ $word == = ]]; then
    word='' before+='='
  elif [[ $before == = ]]; then
    before=${COMP_WORDS[COMP_CWORD - 2]}=
  fi
  COMPREPLY=()
  for ((index = 2; index < COMP_CWORD; index++)); do
    [[ ${COMP_WORDS[index]} == -- ]] || continue
    if ((index == COMP_CWORD - 1)) && [[ $word != */* ]]; then
      mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
    return
  done
  case "$((COMP_CWORD > 1)) ${COMP_WORDS[1]} $before ${word:0:1}" in
)";

constexpr std::string_view kBashClosing = R"(    *) return ;;
  esac
  compopt +o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}
complete -o default -F _temper temper
)";

std::string bash_case(const std::string& pattern, const std::string& offers) {
  return fmt::format("    {}) offers={} ;;\n", pattern, sh_word(offers));
}

std::string bash_cases(const CommandUsage& command) {
  const auto starting = [&](const std::string& rest) {
    return sh_word(fmt::format("1 {} {}", command.name, rest)) + "*";
  };
  std::string cases;
  std::vector<std::string> names;
  for (const ArgumentUsage& option : command.options) {
    names.insert(names.end(), option.spellings.begin(), option.spellings.end());
    if (option.kind == Kind::Switch || option.takes_file) continue;
    std::vector<std::string> patterns = {starting(option.spellings.back() + "= ")};
    for (const std::string& spelling : option.spellings) {
      if (option.kind == Kind::Value) patterns.push_back(starting(spelling + " "));
    }
    cases += bash_case(absl::StrJoin(patterns, " | "), choices_of(option));
  }
  cases += bash_case(starting("") + "' -'", absl::StrJoin(names, " "));
  for (const ArgumentUsage& argument : command.positionals) {
    if (argument.takes_file) continue;
    cases += bash_case(starting(fmt::format("{} ", command.name)), choices_of(argument));
  }
  return cases;
}

std::string zsh_value(const ArgumentUsage& argument) {
  std::string action = argument.takes_file ? "_files" : " ";
  if (!argument.choices.empty()) action = "(" + choices_of(argument) + ")";
  return fmt::format(":{}:{}", zsh_field(argument.value_name), action);
}

std::string zsh_option(const ArgumentUsage& option, const std::string& spelling) {
  const std::string name = (option.repeats ? "*" : "") + spelling;
  const std::string help = "[" + zsh_field(option.help) + "]";
  if (option.kind == Kind::Switch) return name + help;
  if (option.kind == Kind::OptionalValue) return name + "=-" + help + ":" + zsh_value(option);
  return name + (spelling.starts_with("--") ? "=" : "+") + help + zsh_value(option);
}

std::string zsh_case(const CommandUsage& command) {
  std::string text = fmt::format("  {})\n    _arguments", command.name);
  const auto add = [&](const std::string& specification) {
    text += " \\\n      " + sh_word(specification);
  };
  for (const ArgumentUsage& option : command.options) {
    for (const std::string& spelling : option.spellings) add(zsh_option(option, spelling));
  }
  for (const ArgumentUsage& argument : command.positionals) {
    add((argument.repeats ? "*" : "") + zsh_value(argument));
  }
  if (command.runs_command) add("--[The command to run follows]");
  return text + "\n    ;;\n";
}

constexpr std::string_view kZshDispatch = R"()
if ((CURRENT == 2)); then
  _describe command subcommands
  return
fi
local separator=$words[(i)--]
if ((separator < CURRENT)); then
  shift $separator words
  ((CURRENT -= separator))
  _normal
  return
fi
shift words
((CURRENT--))
case $words[1] in
)";

constexpr std::string_view kFishOpening = R"(function __temper_is_in
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"; and not contains -- -- $words
end
function __temper_offer_command
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct) | string collect -a)
end
complete -c temper -n 'contains -- -- (commandline -opc)' -f -a '(__temper_offer_command)'
)";

std::string fish_option(const ArgumentUsage& option) {
  std::string text;
  for (const std::string& spelling : option.spellings) {
    text += spelling.starts_with("--") ? " -l " + spelling.substr(2) : " -s " + spelling.substr(1);
  }
  if (option.kind == Kind::Value) text += option.takes_file ? " -r -F" : " -x";
  if (option.kind == Kind::OptionalValue) text += " -f";
  if (!option.choices.empty()) text += " -a " + fish_word(choices_of(option));
  return text + " -d " + fish_word(option.help);
}

}  // namespace

std::string bash_completions(std::span<const CommandUsage> commands) {
  std::string names;
  std::string cases;
  for (const CommandUsage& command : commands) {
    names += fmt::format("{} ", command.name);
    cases += bash_cases(command);
  }
  return fmt::format("{}{}{}{}", kBashOpening, bash_case("0*", names + "--help --version"), cases,
                     kBashClosing);
}

std::string zsh_completions(std::span<const CommandUsage> commands) {
  std::string names;
  std::string cases;
  for (const CommandUsage& command : commands) {
    names += "  " + sh_word(fmt::format("{}:{}", command.name, command.summary)) + "\n";
    cases += zsh_case(command);
  }
  return fmt::format("#compdef temper\nlocal -a subcommands=(\n{}{}{}esac\n", names, kZshDispatch,
                     cases);
}

std::string fish_completions(std::span<const CommandUsage> commands) {
  std::string text(kFishOpening);
  for (const CommandUsage& command : commands) {
    text += fmt::format("complete -c temper -n __temper_is_in -f -a {} -d {}\n", command.name,
                        fish_word(std::string(command.summary)));
    const std::string start =
        fmt::format("complete -c temper -n '__temper_is_in {}'", command.name);
    for (const ArgumentUsage& option : command.options) text += start + fish_option(option) + "\n";
    for (const ArgumentUsage& argument : command.positionals) {
      if (!argument.takes_file) text += start + " -f -a " + fish_word(choices_of(argument)) + "\n";
    }
  }
  return text;
}

}  // namespace temper::cli
