#include "cli/groups/checks.h"
#include "cli/groups/formats.h"
#include "cli/profile_input.h"
#include "source/groups/overlapping.h"
#include "source/groups/unity/disjoint.h"
#include "support/output_file.h"
#include "support/size.h"

namespace temper::cli {
namespace {

using namespace source::groups;

class Groups : public Command {
 public:
  void declare(Arguments& arguments) override {
    input_.declare(arguments);
    arguments.add("--format", &format_, "What to write (default: text)")
        .one_of({"text", "json", "cmake", "thinlto"});
    arguments.add("-o,--output", &output_, "The file to write (default: stdout)").value("OUT");
    arguments
        .add("--compile-commands", &database_,
             "compile_commands.json or its folder (default: beside or above BIN)")
        .value("FILE");
    arguments.add("--cutoff", &cutoff_, "The share of all calls to integrate (default: 85)")
        .value("PERCENT");
    arguments.add("--max-memory", &max_memory_, "What compiling a group may take (default: 3GiB)")
        .value("SIZE");
    arguments.add("--memory-file", &sources_.memory_file, "Measured memory, as lines 'KiB PATH'")
        .value("FILE");
    arguments.add("--exclude", &sources_.excluded, "Never import these files; repeats")
        .value("PATTERN");
    arguments.add("--allow-allocators", &allows_allocators_, "Do not exclude memory allocators");
    arguments.add("--unity", &is_unity_, "Show the cmake format's groups as text or JSON");
  }

  int run(Console& console) override {
    const uint64_t max_memory = check_options();
    find_sources(console);
    const cfg::Program program = input_.open_original(console);
    const dwarf::DebugInfo debug =
        dwarf::DebugInfo::require(program.binary(), program.debug_file());
    const ModuleTable table = find_modules(program, debug, sources_);
    for (const std::string& warning : table.warnings) console.warn(warning);

    const CallGraph graph =
        build_call_graph(program, debug, table,
                         profile::count_functions(program, input_.load(program, console).counts));
    check_records(input_.binary, table.modules, graph, is_unity_, console);
    const std::unique_ptr<Policy> policy =
        choose_policy(table.modules, max_memory, program.debug_file().value_or(program.binary()));
    const Grouping grouping = integrate(graph, table.modules.size(), cutoff_ / 100, *policy);

    support::write_atomically(output_, render(table.modules, graph, grouping));
    summarize_groups(table.modules, grouping, console);
    return 0;
  }

 private:
  // Returns the memory limit.
  uint64_t check_options() {
    if (!(cutoff_ >= 0) || cutoff_ > 100) {
      throw support::UsageError("--cutoff is a percentage; give one from 0 to 100");
    }
    if (is_unity_ && format_ == "thinlto") {
      throw support::UsageError("--unity does not apply to --format thinlto; leave it out");
    }
    is_unity_ |= format_ == "cmake";
    const std::optional<uint64_t> bytes = support::parse_size(max_memory_);
    if (!bytes) {
      throw support::UsageError(
          fmt::format("--max-memory takes a size such as 3GiB or 800M, not '{}'", max_memory_));
    }
    return *bytes;
  }

  void find_sources(Console& console) {
    sources_.excludes_allocators = !allows_allocators_;
    if (!database_.empty()) {
      sources_.database = read_database(database_);
    } else if (const std::optional<std::string> found = find_database(input_.binary)) {
      console.note(fmt::format("reading options from {}", *found));
      sources_.database = read_database(*found);
    }
    input_.refuse_overwriting(output_);
    support::refuse_overwriting(sources_.database.path, output_);
    support::refuse_overwriting(sources_.memory_file, output_);
  }

  std::unique_ptr<Policy> choose_policy(const Modules& modules, uint64_t max_memory,
                                        const elf::Binary& symbols) const {
    if (is_unity_) return std::make_unique<DisjointGroups>(modules, max_memory, symbols);
    return std::make_unique<OverlappingGroups>(modules, max_memory);
  }

  std::string render(const Modules& modules, const CallGraph& graph,
                     const Grouping& grouping) const {
    if (format_ == "json") return groups_as_json(modules, grouping);
    if (format_ == "thinlto") return workloads_as_json(find_workloads(graph, grouping));
    if (format_ == "cmake") {
      return groups_as_cmake(modules, grouping, sources_.database.source_root);
    }
    return groups_as_text(modules, grouping);
  }

  ProfileInput input_;
  ModuleSources sources_;
  std::string format_ = "text";
  std::string output_ = "-";
  std::string database_;
  std::string max_memory_ = "3GiB";
  double cutoff_ = 85;
  bool allows_allocators_ = false;
  bool is_unity_ = false;
};

const RegisterCommand<Groups> kGroups("groups", "Choose source files to compile together");

}  // namespace
}  // namespace temper::cli
