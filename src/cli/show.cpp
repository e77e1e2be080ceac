#include "cli/profile_reader.h"
#include "cli/source_profiles.h"
#include "profile/summary.h"
#include "report/json_writer.h"
#include "source/files.h"
#include "support/text.h"

namespace temper::cli {
namespace {

using support::with_commas;

std::string as_text(const profile::EventSummary& event) {
  constexpr size_t kMostJitFunctions = 10;
  std::string text = fmt::format("event {}\n", support::printable(event.name));
  for (const std::string& line : profile::describe_whole(event.accounting))
    text += "  " + line + '\n';
  if (event.modules.empty())
    return event.accounting.samples.total() + event.accounting.branches.total() == 0
               ? text + "  no samples\n"
               : text;
  text += fmt::format("{:>15}{:>17}  {:<18}binary\n", "samples", "branches", "build id");
  for (const profile::ModuleSummary& module : event.modules) {
    text += fmt::format("{:>15}{:>17}  {:<18.16}{}\n", with_commas(module.samples),
                        with_commas(module.branches), support::printable(module.key.build_id),
                        support::printable(module.path));
    for (size_t index = 0; index < std::min(kMostJitFunctions, module.jit_functions.size());
         ++index) {
      const profile::NamedCounts& function = module.jit_functions[index];
      text += fmt::format("{:>15}{:>17}  {:<20}{}\n", with_commas(function.samples),
                          with_commas(function.branches), "", support::printable(function.name));
    }
  }
  return text;
}

std::string as_text(const profile::Summary& summary) {
  std::string text = fmt::format("{}, {} branch entries",
                                 support::counted(summary.accounting.samples.total(), "sample"),
                                 with_commas(summary.accounting.branches.total()));
  if (summary.accounting.lost_samples != 0) {
    text += fmt::format("; {} lost while recording",
                        support::counted(summary.accounting.lost_samples, "more sample"));
  }
  text += '\n';
  for (const profile::EventSummary& event : summary.events) text += '\n' + as_text(event);
  return text;
}

void write_totals(report::JsonWriter& json, const profile::Accounting& accounting) {
  json.field("samples", accounting.samples.total());
  json.field("branch_entries", accounting.branches.total());
  const auto write_tally = [&](std::string_view name, const profile::Tally& tally) {
    json.key(name).object([&] {
      for (const profile::Fate fate : tally.fates()) {
        json.field(fate == profile::Fate::OtherBinaries ? "binaries" : profile::key_of(fate),
                   tally[fate]);
      }
    });
  };
  json.key("accounting").object([&] {
    write_tally("samples", accounting.samples);
    write_tally("branch_entries", accounting.branches);
  });
}

void write_module(report::JsonWriter& json, std::string_view event,
                  const profile::ModuleSummary& module) {
  constexpr std::array<std::string_view, 4> kKinds{"file", "kernel", "jit", "unmapped"};
  json.field("path", module.path);
  json.field("build_id", module.key.build_id);
  json.field("kind", kKinds[static_cast<size_t>(module.key.kind)]);
  json.field("event", event);
  json.field("samples", module.samples);
  json.field("branch_entries", module.branches);
  if (module.key.kind != profile::ModuleKind::Jit) return;
  json.key("functions").objects(module.jit_functions, [&](const profile::NamedCounts& function) {
    json.field("name", function.name);
    json.field("samples", function.samples);
    json.field("branch_entries", function.branches);
  });
}

std::string as_json(const profile::Summary& summary) {
  report::JsonWriter json;
  json.object([&] {
    write_totals(json, summary.accounting);
    json.field("lost_samples", summary.accounting.lost_samples);
    json.key("events").objects(summary.events, [&](const profile::EventSummary& event) {
      json.field("name", event.name);
      write_totals(json, event.accounting);
    });
    json.key("binaries").array([&] {
      for (const profile::EventSummary& event : summary.events) {
        for (const profile::ModuleSummary& module : event.modules) {
          json.object([&] { write_module(json, event.name, module); });
        }
      }
    });
  });
  return std::move(json).finish();
}

class Show : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("PROFILE", &input_, "A recording, a stored profile or a folder; - for a pipe")
        .required();
    arguments.add("--json", &json_, "Write JSON");
    reader_.declare(arguments);
  }

  int run(Console& console) override {
    if (source::is_source_profile(input_)) {
      reader_.refuse_options_for(input_);
      console.print(show_source_profile(input_, json_, console));
      return 0;
    }
    profile::Profile profile = reader_.read(input_, console);
    reader_.keep_asked_events(profile);
    const profile::Summary summary = profile::summarize(profile);
    console.print(json_ ? as_json(summary) : as_text(summary));
    return 0;
  }

 private:
  std::string input_;
  bool json_ = false;
  ProfileReader reader_{ProfileReader::Purpose::Totals};
};

const RegisterCommand<Show> kShow("show", "Say what a profile holds: events, binaries and samples");

}  // namespace
}  // namespace temper::cli
