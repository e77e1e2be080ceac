#include "cli/command.h"

#include <algorithm>

namespace temper::cli {
namespace {

std::vector<CommandEntry>& table() {
  static std::vector<CommandEntry> entries;
  return entries;
}

}  // namespace

const std::vector<CommandEntry>& command_table() { return table(); }

void add_to_command_table(CommandEntry entry) {
  const auto place = std::ranges::lower_bound(table(), entry.name, {}, &CommandEntry::name);
  table().insert(place, std::move(entry));
}

}  // namespace temper::cli
