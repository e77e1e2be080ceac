#include "cli/rewriting/summary.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "elf/undo_record.h"
#include "rewrite/elf_writer.h"
#include "support/attributes.h"
#include "support/error.h"
#include "support/inputs.h"
#include "support/text.h"

namespace temper::cli {
namespace {

namespace fs = std::filesystem;
using rewrite::Verdict;

constexpr size_t kNamesShown = 3;
constexpr size_t kLongestName = 60;

std::string short_name(const cfg::Program& program, cfg::FunctionId id) {
  const std::string name = support::demangle(program.name(id));
  return name.size() <= kLongestName ? name : name.substr(0, kLongestName) + "...";
}

// One line for each reason, which names the functions that ran most.
std::vector<std::string> describe_obstacles(const cfg::Program& program,
                                            const rewrite::Result& result) {
  std::vector<Verdict> verdicts = result.verdicts;
  std::ranges::stable_sort(verdicts, std::greater(), &Verdict::executed);
  std::map<std::string_view, std::vector<const Verdict*>> by_obstacle;
  for (const Verdict& verdict : verdicts) {
    if (!verdict.obstacle.empty()) by_obstacle[verdict.obstacle].push_back(&verdict);
  }
  const double total = result.executed();
  std::vector<std::string> lines;
  for (const auto& [obstacle, group] : by_obstacle) {
    double executed = 0;
    std::vector<cfg::FunctionId> ids;
    for (const Verdict* verdict : group) {
      executed += verdict->executed;
      ids.push_back(verdict->function);
    }
    const std::string share = total == 0 ? "" : fmt::format(" ({:.1f}%)", 100 * executed / total);
    lines.push_back(fmt::format("{}{}, as {} {}: {}", support::counted(group.size(), "function"),
                                share, group.size() == 1 ? "it" : "each", obstacle,
                                list_names(program, ids)));
  }
  return lines;
}

// Debuggers look beside the file itself, not beside a link to it.
std::string debug_path_for(const std::string& path) {
  std::error_code ignored;
  return (fs::is_symlink(path, ignored) ? fs::weakly_canonical(path, ignored).string() : path) +
         ".debug";
}

bool is_in_place(const elf::Binary& binary, const std::string& path) {
  std::error_code ignored;
  return fs::equivalent(binary.path(), path, ignored);
}

bool is_earlier_output(const std::string& path) {
  const support::NotInputs only_looking;
  try {
    return elf::is_rewritten(elf::Binary::open(path));
  } catch (const support::Error&) {
    return false;
  }
}

void keep_attributes(const std::string& path, const support::OutputFile& output, Console& console) {
  if (!output.is_regular()) return;
  const std::vector<std::string> lost = support::copy_attributes(path, output.descriptor());
  if (lost.empty()) return;
  console.warn(fmt::format("{}: not permitted to keep its {}; restore that as root", path,
                           absl::StrJoin(lost, ", ")));
}

// Writes and commits the binary, and its debug file if the original has one. Returns a line about
// each.
std::vector<std::string> write_files(const cfg::Program& program,
                                     const rewrite::Additions& additions, const std::string& path,
                                     support::OutputFile& output, Console& console) {
  const elf::Binary& binary = program.binary();
  std::optional<support::OutputFile> debug_output;
  std::optional<rewrite::SeparateDebugInfo> separate;
  const std::string debug_path = debug_path_for(path);
  const bool replaces_binary = is_in_place(binary, path);
  if (program.debug_file() && output.is_regular()) {
    support::refuse_overwriting(binary.path(), debug_path);
    if (!replaces_binary) support::refuse_overwriting(program.debug_file()->path(), debug_path);
    support::refuse_overwriting_inputs(path);  // before the debug file is committed
    separate.emplace(rewrite::SeparateDebugInfo{
        *program.debug_file(), debug_output.emplace(debug_path), fs::path(debug_path).filename()});
  } else if (program.debug_file()) {
    console.warn(fmt::format("{}: is not a file, so it gets no debug file", path));
  }

  const uint64_t size =
      rewrite::write_elf(binary, additions, output, separate ? &*separate : nullptr);
  if (replaces_binary) {
    keep_attributes(path, output, console);
    if (debug_output) keep_attributes(debug_path, *debug_output, console);
  }
  if (debug_output) debug_output->commit();
  output.commit();
  std::vector<std::string> lines{fmt::format("Wrote {}: {}, from {}", path,
                                             support::human_size(size),
                                             support::human_size(binary.bytes().size()))};
  if (separate) {
    lines.push_back(fmt::format("Wrote {}, from {}", debug_path, separate->original.path()));
  }
  return lines;
}

}  // namespace

void allow_replacing_binary(const elf::Binary& binary, const std::string& path) {
  if (!is_in_place(binary, path) && !is_earlier_output(path)) return;
  support::allow_replacing(path);
  support::allow_replacing(debug_path_for(path));
}

std::string list_names(const cfg::Program& program, std::span<const cfg::FunctionId> ids) {
  std::vector<std::string> names;
  for (const cfg::FunctionId id : ids.first(std::min(ids.size(), kNamesShown))) {
    names.push_back(short_name(program, id));
  }
  if (ids.size() > kNamesShown) names.emplace_back("...");
  return absl::StrJoin(names, ", ");
}

void deliver(const cfg::Program& program, const rewrite::Result& result, std::string_view headline,
             const std::string& path, support::OutputFile& output, Console& console) {
  const elf::Binary& binary = program.binary();
  const std::vector<std::string> obstacles = describe_obstacles(program, result);
  if (result.additions.code.empty()) {
    support::fail(
        "{}: no function could be rewritten{}{}; check --only and --skip, or use a profile "
        "of other work",
        binary.path(), obstacles.empty() ? "" : ": left alone ", absl::StrJoin(obstacles, "; "));
  }
  const bool is_a_file = output.is_regular();
  std::vector<std::string> lines{std::string(headline)};
  for (const std::string& obstacle : obstacles) lines.push_back("Left alone " + obstacle);
  std::ranges::move(write_files(program, result.additions, path, output, console),
                    std::back_inserter(lines));
  for (const std::string& line : lines) {
    // Standard output may be where the binary went.
    is_a_file ? console.print(support::printable(line) + '\n') : console.note(line);
  }
}

}  // namespace temper::cli
