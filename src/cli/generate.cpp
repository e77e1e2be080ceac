#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>

#include "cli/command.h"
#include "cli/generate/pages.h"
#include "cli/parser.h"
#include "support/output_file.h"

namespace temper::cli {
namespace {

using Kind = ArgumentUsage::Kind;

bool names_file(std::string_view value_name) {
  constexpr std::array kFiles = {"BIN", "FILE", "FOLDER", "OUT", "PROFILE"};
  return std::ranges::any_of(kFiles, [&](auto file) { return value_name.starts_with(file); });
}

Kind kind_of(const Argument& argument) {
  if (!argument.names.starts_with('-')) return Kind::Positional;
  if (argument.names.ends_with('}')) return Kind::OptionalValue;
  return std::holds_alternative<bool*>(argument.destination) ? Kind::Switch : Kind::Value;
}

ArgumentUsage usage_of(const Argument& argument) {
  const Kind kind = kind_of(argument);
  std::string value_name = kind == Kind::Positional ? argument.names : argument.value_name;
  if (value_name.empty()) value_name = "VALUE";
  return {
      .kind = kind,
      .spellings = absl::StrSplit(argument.names.substr(0, argument.names.find('{')), ','),
      .value_name = value_name,
      .choices = argument.choices,
      .help = argument.help,
      .is_required = argument.is_required,
      .repeats = std::holds_alternative<std::vector<std::string>*>(argument.destination),
      .takes_file =
          argument.choices.empty() && (kind == Kind::Positional || names_file(value_name)),
  };
}

CommandUsage usage_of(const CommandEntry& entry) {
  const std::unique_ptr<Command> command = entry.create();
  Arguments arguments;
  command->declare(arguments);
  uint64_t threads = 0;
  declare_threads(arguments, threads);
  bool help = false;
  arguments.add("-h,--help", &help, "List the command's options");

  CommandUsage usage{entry.name, entry.summary, {}, {}, arguments.command_line != nullptr};
  for (const Argument& argument : arguments.list) {
    const bool is_positional = kind_of(argument) == Kind::Positional;
    (is_positional ? usage.positionals : usage.options).push_back(usage_of(argument));
  }
  return usage;
}

class Generate : public Command {
 public:
  void declare(Arguments& arguments) override {
    Argument& kind = arguments.add("KIND", &kind_, "The man page, or a shell's completions");
    for (const auto& [name, unused] : writers_) kind.required().choices.push_back(name);
    arguments.add("-o,--output", &output_, "The file to write (default: stdout)").value("OUT");
  }

  int run(Console& /*console*/) override {
    std::vector<CommandUsage> commands;
    for (const CommandEntry& entry : command_table()) commands.push_back(usage_of(entry));
    support::write_atomically(output_, writers_.at(kind_)(commands));
    return 0;
  }

 private:
  std::map<std::string, decltype(&manual_page)> writers_ = {{"bash", bash_completions},
                                                            {"fish", fish_completions},
                                                            {"man", manual_page},
                                                            {"zsh", zsh_completions}};
  std::string kind_;
  std::string output_ = "-";
};

const RegisterCommand<Generate> kGenerate("generate", "Write the man page or shell completions");

}  // namespace
}  // namespace temper::cli
