#include "rewrite/instrument.h"

#include <algorithm>
#include <filesystem>

#include "cli/command.h"
#include "cli/profile_input.h"
#include "cli/rewriting/function_filter.h"
#include "cli/rewriting/summary.h"
#include "profile/binaries.h"
#include "rewrite/refusals.h"
#include "support/text.h"

namespace temper::cli {
namespace {

std::string headline(const cfg::Program& program, const rewrite::Instrumented& result,
                     const std::string& folder) {
  const size_t copied = std::ranges::count(result.verdicts, "", &rewrite::Verdict::obstacle);
  const std::string partial =
      result.partial.empty()
          ? ""
          : fmt::format(", {} of them in part ({})", support::with_commas(result.partial.size()),
                        list_names(program, result.partial));
  return fmt::format("Instrumented {}{}; counts go to $TEMPER_COUNTS, or else {}",
                     support::counted(copied, "function"), partial, folder);
}

class Instrument : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("BIN", &input_.binary, "The executable or shared library").required();
    arguments.add("-o,--output", &output_, "The counting copy to write").value("OUT").required();
    arguments.add("--mispredicts", &mispredicts_, "Also run the simulated branch predictor");
    filter_.declare(arguments);
  }

  int run(Console& console) override {
    const cfg::Program program = input_.open_original(console);
    rewrite::refuse_unsupported(program.binary());
    // The counts are of the original, so it has to survive.
    input_.refuse_overwriting(output_);
    const rewrite::Selection selection = filter_.select(program);
    support::OutputFile output(output_);

    const std::string name = output.is_regular() ? output_ : profile::file_name(input_.binary);
    const std::string folder = std::filesystem::absolute(name + ".counts").lexically_normal();
    const rewrite::Instrumented result =
        rewrite::instrument(program, {folder, mispredicts_}, selection, console);
    deliver(program, result, headline(program, result, folder), output_, output, console);
    return 0;
  }

 private:
  ProfileInput input_;
  FunctionFilter filter_;
  std::string output_;
  bool mispredicts_ = false;
};

const RegisterCommand<Instrument> kRegistration("instrument",
                                                "Write a copy of a binary that counts exactly");

}  // namespace
}  // namespace temper::cli
