#include "report/report.h"

#include "cli/profile_input.h"
#include "report/page/page.h"
#include "support/output_file.h"

namespace temper::cli {
namespace {

constexpr uint64_t kDefaultTextLimit = 30;

class Report : public Command {
 public:
  void declare(Arguments& arguments) override {
    input_.declare(arguments);
    arguments
        .add("--function", &function_,
             "Show the blocks of the function with this symbol, source name or address")
        .value("NAME");
    arguments.add("--limit", &limit_, "List the N hottest functions (default: 30; all in JSON)")
        .value("N");
    arguments.add("--all", &all_, "List every function");
    arguments
        .add("--hot-below", &hot_cutoff_,
             "Mark functions whose percentile is below P, from 0 to 1 (default: 0.05)")
        .value("P");
    arguments.add("--json", &json_, "Print JSON");
    arguments.add("--html", &html_, "Write one self-contained page").value("FILE");
    arguments.add("--compare", &other_.binary, "Show BIN as before, and this binary as after")
        .value("BIN2");
    arguments.add("PROFILE2", &other_.profiles, "The profiles of BIN2, following it");
  }

  int run(Console& console) override {
    check_options();
    if (!html_.empty()) {
      write_page(console);
    } else if (!function_.empty()) {
      print_function(console);
    } else {
      const uint64_t limit = limit_.value_or(all_ || json_ ? UINT64_MAX : kDefaultTextLimit);
      const auto render = json_ ? report::functions_json : report::functions_text;
      console.print(render(analyse(input_, console), limit));
    }
    return 0;
  }

 private:
  void check_options() const {
    const auto require = [](bool holds, const char* message) {
      if (!holds) throw support::UsageError(message);
    };
    require(!json_ || html_.empty(), "--json and --html exclude each other; give one");
    require(!all_ || !limit_, "--all and --limit exclude each other; give one");
    require(hot_cutoff_ >= 0 && hot_cutoff_ <= 1, "--hot-below takes a number from 0 to 1");
    require(other_.binary.empty() == other_.profiles.empty(),
            "a profile follows either -p or a second binary, as in --compare BIN2 PROFILE2");
    require(other_.binary.empty() || !html_.empty(), "--compare makes a page; add --html FILE");
  }

  report::Report analyse(const ProfileInput& input, Console& console) const {
    cfg::Program program = input.open_program();
    const bool shows_blocks = !function_.empty() || !html_.empty();
    profile::LoadedProfile loaded =
        input.load(program, console, {.simulate_predictor = shows_blocks});
    return {std::move(program), std::move(loaded), hot_cutoff_};
  }

  void print_function(Console& console) const {
    const report::Report report = analyse(input_, console);
    const auto details = report::detail_functions(
        report.program, report.loaded.counts, report::Sources(report.program),
        report::find_functions(report.program, report.ranking, function_));
    console.print((json_ ? report::details_json : report::details_text)(report, details));
  }

  void write_page(Console& console) {
    input_.refuse_overwriting(html_);
    if (!other_.binary.empty()) other_.refuse_overwriting(html_);

    std::vector<report::PageRun> runs;
    const auto add_run = [&](const ProfileInput& input) {
      report::Report report = analyse(input, console);
      report::Sources sources(report.program);
      runs.push_back({std::move(report), std::move(sources)});
    };
    add_run(input_);
    if (!function_.empty()) {
      const report::Report& first = runs.front().report;
      runs.front().featured = report::find_functions(first.program, first.ranking, function_);
    }
    if (!other_.binary.empty()) {
      other_.filter = input_.filter;
      other_.stale = input_.stale;
      other_.recorded_binaries = input_.recorded_binaries;
      add_run(other_);
    }
    report::SourceText shown;
    const std::string page = report::html_page(runs, shown);
    for (const std::string& path : shown.paths()) support::refuse_overwriting(path, html_);
    support::write_atomically(html_, page);
  }

  ProfileInput input_;
  ProfileInput other_;
  std::string function_;
  std::optional<uint64_t> limit_;
  bool all_ = false;
  double hot_cutoff_ = report::kDefaultHotCutoff;
  bool json_ = false;
  std::string html_;
};

const RegisterCommand<Report> kReport("report", "Show hot functions, blocks, branches and lines");

}  // namespace
}  // namespace temper::cli
