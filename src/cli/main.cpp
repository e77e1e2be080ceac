#include <algorithm>
#include <new>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/parser.h"
#include "cli/stand_ins/translate.h"
#include "support/error.h"

namespace temper::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

std::string overview() {
  std::string text =
      "temper makes Linux programs faster from how they really run.\n\n"
      "  temper optimize ./app -o app.fast -- ./app typical-input\n\nCommands:\n";
  for (const CommandEntry& entry : command_table()) {
    text += fmt::format("  {:<12}{}\n", entry.name, entry.summary);
  }
  return text + "\n'temper COMMAND --help' lists a command's options.\n";
}

int dispatch(const std::vector<std::string>& words, Console& console) {
  const StandIn* tool = words.empty() ? nullptr : find_stand_in(words[0]);
  if (words.size() == 2 && (words[1] == "--version" || words[1] == "-version")) {
    console.print("temper " TEMPER_VERSION "\n");
    return 0;
  }
  if (tool != nullptr) return run_stand_in(*tool, std::span(words).subspan(1), console);
  if (words.size() < 2) throw support::UsageError("no command given; see 'temper --help'");
  const std::string& name = words[1];
  if (name == "help" && words.size() > 2) return dispatch({words[0], words[2], "--help"}, console);
  if (name == "--help" || name == "-h" || name == "help") {
    console.print(overview());
    return 0;
  }
  const auto entry = std::ranges::find(command_table(), name, &CommandEntry::name);
  if (entry == command_table().end()) {
    throw support::UsageError(fmt::format("unknown command '{}'; see 'temper --help'", name));
  }
  return parse_and_run(*entry, {words.begin() + 2, words.end()}, console);
}

}  // namespace
}  // namespace temper::cli

int main(int argc, char** argv) {
  using namespace temper;
  cli::Console console;
  try {
    return cli::dispatch({argv, argv + argc}, console);
  } catch (const support::UsageError& error) {
    console.error(error.what());
    return cli::kWrongUsage;
  } catch (const std::bad_alloc&) {
    console.error("out of memory; try fewer threads (-j) or a machine with more");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  return cli::kFailure;
}
