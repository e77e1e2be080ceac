#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cli/console.h"

namespace temper::cli {

// One argument of a command, as plain data: the parser and the help are made from it.
struct Argument {
  using Destination = std::variant<bool*, std::string*, std::vector<std::string>*, uint64_t*,
                                   double*, std::optional<uint64_t>*, std::optional<double>*>;

  std::string names;  // "-o,--output", or "BIN" for a positional argument
  Destination destination;
  std::string help;
  std::string value_name;
  std::vector<std::string> choices;
  bool is_required = false;

  Argument& required() {
    is_required = true;
    return *this;
  }
  Argument& value(std::string name) {
    value_name = std::move(name);
    return *this;
  }
  Argument& one_of(std::vector<std::string> values) {
    choices = std::move(values);
    return *this;
  }
};

struct Arguments {
  std::deque<Argument> list;
  // If set, receives the words after "--".
  std::vector<std::string>* command_line = nullptr;

  // A bool makes a flag, and a vector an option that repeats.
  Argument& add(std::string names, Argument::Destination destination, std::string help) {
    return list.emplace_back(Argument{std::move(names), destination, std::move(help)});
  }
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  // Returns the exit status. Failures are thrown.
  virtual int run(Console& console) = 0;
};

struct CommandEntry {
  std::string_view name;
  std::string_view summary;
  std::function<std::unique_ptr<Command>()> create;
};

// Every command, sorted by name.
const std::vector<CommandEntry>& command_table();
void add_to_command_table(CommandEntry entry);

// A command's file defines one of these to enter the table.
template <class Implementation>
struct RegisterCommand {
  RegisterCommand(std::string_view name, std::string_view summary) {
    add_to_command_table({name, summary, [] { return std::make_unique<Implementation>(); }});
  }
};

}  // namespace temper::cli
