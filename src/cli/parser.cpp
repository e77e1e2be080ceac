#include "cli/parser.h"

#include <absl/strings/str_join.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "support/error.h"
#include "support/parallel.h"

namespace temper::cli {
namespace {

constexpr unsigned kMostThreads = 1024;

template <class T>
CLI::Option* bind(CLI::App& app, const Argument& argument, T* destination) {
  if constexpr (std::is_same_v<T, bool>) {
    return app.add_flag(argument.names, *destination, argument.help);
  } else {
    if constexpr (std::is_same_v<T, std::string>) {
      // "--name{value}" stands for that value, and "--name=other" gives another.
      if (argument.names.ends_with('}')) {
        return app.add_flag(argument.names, *destination, argument.help);
      }
    }
    CLI::Option* option = app.add_option(argument.names, *destination, argument.help);
    if constexpr (std::is_same_v<T, uint64_t> || std::is_same_v<T, std::optional<uint64_t>>) {
      // The library would wrap a negative number around.
      option->check([](const std::string& text) {
        return text.starts_with('-') ? "must not be negative" : "";
      });
    }
    // An option that repeats takes one value each time, and leaves positional arguments alone.
    if (option->nonpositional()) option->allow_extra_args(false);
    return option->type_name(argument.value_name);
  }
}

void bind(CLI::App& app, const Argument& argument) {
  CLI::Option* option = std::visit(
      [&](auto* destination) { return bind(app, argument, destination); }, argument.destination);
  option->required(argument.is_required);
  if (!argument.choices.empty()) option->check(CLI::IsMember(argument.choices));
}

}  // namespace

void declare_threads(Arguments& arguments, uint64_t& threads) {
  arguments.add("-j,--threads", &threads, "Threads to use; the output is the same (default: all)")
      .value("N");
}

int parse_and_run(const CommandEntry& entry, std::vector<std::string> words, Console& console) {
  const std::unique_ptr<Command> command = entry.create();
  Arguments arguments;
  command->declare(arguments);
  uint64_t threads = 0;
  declare_threads(arguments, threads);

  CLI::App app(std::string(entry.summary), fmt::format("temper {}", entry.name));
  for (const Argument& argument : arguments.list) bind(app, argument);
  app.get_option("--threads")->check(CLI::Range(1U, kMostThreads).description(""));

  if (arguments.command_line != nullptr) {
    app.footer("The command to run follows \"--\".");
    const auto separator = std::ranges::find(words, "--");
    if (separator != words.end()) arguments.command_line->assign(separator + 1, words.end());
    words.erase(separator, words.end());
  }
  try {
    std::ranges::reverse(words);  // the library takes them last first
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    console.print(app.help());
    return 0;
  } catch (const CLI::ExtrasError&) {
    // The library's own message has them backwards.
    throw support::UsageError(fmt::format(
        "not expected: {}; {}see 'temper {} --help'", absl::StrJoin(app.remaining(), " "),
        arguments.command_line != nullptr ? "a command to run goes after '--'; " : "", entry.name));
  } catch (const CLI::ParseError& error) {
    throw support::UsageError(fmt::format("{}; see 'temper {} --help'", error.what(), entry.name));
  }
  support::set_thread_count(threads);
  return command->run(console);
}

}  // namespace temper::cli
