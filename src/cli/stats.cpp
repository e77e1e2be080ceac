#include "cli/profile_input.h"
#include "profile/exact/partial.h"
#include "report/stats/print.h"
#include "support/text.h"

namespace temper::cli {
namespace {

class Stats : public Command {
 public:
  void declare(Arguments& arguments) override {
    input_.declare(arguments);
    arguments
        .add("--sort-by", &sort_by_,
             "List functions by these counters, named with hyphens (taken-branches), or by all")
        .value("KEY,...");
    arguments.add("--ascending", &ascending_, "List the lowest first");
    arguments.add("--limit", &limit_, "List at most N functions (default: 100)").value("N");
    arguments.add("--opcodes", &sites_, "Add the opcode histogram, with N hottest sites for each")
        .value("N");
    arguments.add("--scale", &scale_, "Multiply every count by K").value("K");
    arguments.add("--json", &json_, "Print JSON");
  }

  int run(Console& console) override {
    if (scale_ == 0) throw support::UsageError("--scale must be at least 1");
    if (sort_by_.empty() && (ascending_ || limit_)) {
      throw support::UsageError("--ascending and --limit shape a list of functions; add --sort-by");
    }
    const cfg::Program program = input_.open_program();
    report::StatsListing listing{.scale = scale_};
    if (!sort_by_.empty()) listing.sort_keys = report::parse_sort_keys(sort_by_, program.arch());

    const auto functions = profile::count_functions(program, load_counts(program, console));
    report::Statistics statistics = report::compute_statistics(program, functions);
    if (statistics.functions_left_out != 0) {
      console.warn(fmt::format("left out {} whose code is not understood",
                               support::counted(statistics.functions_left_out, "function")));
    }

    listing.total = statistics.total;
    listing.functions = report::top_functions(std::move(statistics.functions), listing.sort_keys,
                                              ascending_, limit_.value_or(100));
    if (sites_) listing.opcodes = report::opcode_histogram(program, functions, *sites_);
    console.print((json_ ? report::stats_json : report::stats_text)(program, listing));
    return 0;
  }

 private:
  profile::BinaryCounts load_counts(const cfg::Program& program, Console& console) const {
    profile::BinaryCounts counts = input_.load(program, console).counts;
    if (counts.evidence == profile::Evidence::Samples) {
      console.note("these figures are inferred from plain samples, so only their ratios matter");
    }
    const auto is_partial = profile::find_partial(program, counts);
    size_t partial = 0;
    for (const cfg::FunctionId id : program.functions().ids()) {
      if (is_partial[id] && program[id].kind == cfg::FunctionKind::Normal &&
          !program.symbols(id).empty())
        ++partial;
    }
    if (partial != 0) {
      console.warn(
          fmt::format("the exact counts are partial or missing in {}, so these figures may be too "
                      "low; 'temper report --all' marks them",
                      support::counted(partial, "function")));
    }
    return counts;
  }

  ProfileInput input_;
  std::string sort_by_;
  bool ascending_ = false;
  std::optional<uint64_t> limit_;
  std::optional<uint64_t> sites_;
  uint64_t scale_ = 1;
  bool json_ = false;
};

const RegisterCommand<Stats> kStats("stats", "Count executed branches, calls and instructions");

}  // namespace
}  // namespace temper::cli
