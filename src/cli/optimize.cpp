#include "rewrite/optimize.h"

#include <algorithm>

#include "cfg/unreachable.h"
#include "cli/command.h"
#include "cli/profile_input.h"
#include "cli/rewriting/function_filter.h"
#include "cli/rewriting/measure.h"
#include "cli/rewriting/pass_switches.h"
#include "cli/rewriting/predicted_stats.h"
#include "cli/rewriting/summary.h"
#include "cli/rewriting/training.h"
#include "profile/exact/partial.h"
#include "rewrite/refusals.h"
#include "support/inputs.h"
#include "support/text.h"

namespace temper::cli {
namespace {

std::string headline(const rewrite::Result& result) {
  size_t copied = 0;
  double executed = 0;
  for (const rewrite::Verdict& verdict : result.verdicts) {
    if (!verdict.obstacle.empty()) continue;
    ++copied;
    executed += verdict.executed;
  }
  const std::string functions = support::counted(copied, "function");
  if (result.executed() == 0) return "Shuffled " + functions;
  return fmt::format("Optimised {}, with {:.1f}% of the profile, into {} of hot code", functions,
                     100 * executed / result.executed(),
                     support::human_size(result.additions.hot_code.size()));
}

// The largest first.
std::string list_unreachable(const cfg::Program& program) {
  std::vector<cfg::FunctionId> ids = cfg::find_unreachable_functions(program);
  std::ranges::stable_sort(ids, std::greater(),
                           [&](cfg::FunctionId id) { return program[id].size; });
  uint64_t total = 0;
  std::string rows;
  for (const cfg::FunctionId id : ids) {
    total += program[id].size;
    rows += fmt::format("{:>10} {}\n", program[id].size,
                        support::printable(support::demangle(program.name(id))));
  }
  return fmt::format("Unreachable: {}, {}\n{}", support::counted(ids.size(), "function"),
                     support::human_size(total), rows);
}

// Exact counts say nothing of what `instrument` passed over, so shares of them can mislead.
void note_uncounted(const cfg::Program& program, const profile::BinaryCounts& counts,
                    Console& console) {
  // Every binary has a few stubs that are too small to patch.
  constexpr uint64_t kLargestStub = 16;
  if (counts.evidence != profile::Evidence::Exact) return;
  const auto is_partial = profile::find_partial(program, counts);
  std::vector<cfg::FunctionId> ids;
  for (const cfg::FunctionId id : program.functions().ids()) {
    const cfg::Function& function = program[id];
    const bool is_stub =
        function.kind == cfg::FunctionKind::PltStub || function.size <= kLargestStub;
    if (!is_stub && is_partial[id]) ids.push_back(id);
  }
  if (ids.empty()) return;
  std::ranges::stable_sort(ids, std::greater(),
                           [&](cfg::FunctionId id) { return program[id].size; });
  console.note(fmt::format(
      "{}: the counts are partial: {} had no counters, or can run without them: {}",
      program.binary().path(), support::counted(ids.size(), "function"), list_names(program, ids)));
}

class Optimize : public Command {
 public:
  void declare(Arguments& arguments) override {
    input_.declare(arguments).is_required = false;
    arguments.add("-o,--output", &output_, "The binary to write; may be BIN")
        .value("OUT")
        .required();
    filter_.declare(arguments);
    switches_.declare(arguments);
    arguments
        .add("--stats{total}", &stats_,
             "Predict the counters of 'temper stats'; =each: for each pass")
        .one_of({"total", "each"});
    arguments.add("--measure", &measure_, "Time BIN and OUT on the command, and print the speedup");
    arguments.add("--unreachable", &lists_unreachable_,
                  "List the functions that nothing refers to, with their sizes");
    arguments.add("--stress", &stress_seed_, "For testing: shuffle every function, with no profile")
        .value("SEED");
    arguments.add("--stress-traps", &stress_traps_,
                  "With --stress: fill dead originals with traps");
    arguments.command_line = &command_;
  }

  int run(Console& console) override {
    check_usage();
    const cfg::Program program = input_.open_original(console);
    rewrite::refuse_unsupported(program.binary());
    const rewrite::Choices choices{filter_.select(program), switches_.chosen()};
    support::protect_inputs_of(command_);
    allow_replacing_binary(program.binary(), output_);
    support::OutputFile output(output_);
    std::optional<record::TimedRuns> runs;
    if ((measure_ || lists_unreachable_) && !output.is_regular()) {
      throw support::UsageError("--measure and --unreachable need OUT to be a file");
    }
    if (measure_) runs.emplace(command_, input_.binary);
    // Otherwise training shows that the command works.
    if (runs && !input_.profiles.empty()) runs->try_out();

    const rewrite::Result result =
        stress_seed_ ? rewrite::stress(program, {*stress_seed_, stress_traps_}, choices, console)
                     : optimize(program, choices, console);
    deliver(program, result, headline(result), output_, output, console);
    if (lists_unreachable_) console.print(list_unreachable(program));
    if (runs) measure_speedup(*runs, program.binary(), output_, console);
    return 0;
  }

 private:
  void check_usage() const {
    if (measure_ && command_.empty())
      throw support::UsageError("--measure needs a command after '--'");
    const bool trains = !command_.empty() && (!measure_ || input_.profiles.empty());
    const int sources =
        (input_.profiles.empty() ? 0 : 1) + (trains ? 1 : 0) + (stress_seed_ ? 1 : 0);
    if (sources != 1) {
      throw support::UsageError(
          "give either a training command after '--' or a profile with -p; see 'temper optimize "
          "--help'");
    }
    if (stress_seed_ && !stats_.empty()) throw support::UsageError("--stats needs a profile");
    if (stress_traps_ && !stress_seed_) throw support::UsageError("--stress-traps needs --stress");
    // BIN alone may be replaced.
    ProfileInput others = input_;
    others.binary.clear();
    others.refuse_overwriting(output_);
  }

  rewrite::Result optimize(const cfg::Program& program, const rewrite::Choices& choices,
                           Console& console) const {
    profile::BinaryCounts counts = (input_.profiles.empty() ? train(program, command_, console)
                                                            : input_.load(program, console))
                                       .counts;
    note_uncounted(program, counts, console);
    const profile::Evidence evidence = counts.evidence;
    std::vector<profile::CountedFunction> functions =
        profile::count_functions(program, std::exchange(counts, {}));
    const auto run_passes = [&](passes::Observer& observer) {
      return rewrite::optimize(program, std::move(functions), evidence, choices, observer, console);
    };
    if (passes::Observer nobody; stats_.empty()) return run_passes(nobody);
    PredictedStats stats(program, functions, stats_ == "each");
    rewrite::Result result = run_passes(stats);
    console.print(stats.text());
    return result;
  }

  ProfileInput input_;
  FunctionFilter filter_;
  PassSwitches switches_;
  std::string output_;
  std::string stats_;
  std::vector<std::string> command_;
  std::optional<uint64_t> stress_seed_;
  bool stress_traps_ = false;
  bool measure_ = false;
  bool lists_unreachable_ = false;
};

const RegisterCommand<Optimize> kRegistration("optimize", "Rewrite a binary into a faster layout");

}  // namespace
}  // namespace temper::cli
