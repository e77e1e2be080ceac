#include "cli/profile_reader.h"
#include "cli/source_profiles.h"
#include "profile/compare.h"
#include "profile/events.h"
#include "report/json_writer.h"
#include "source/files.h"
#include "support/text.h"

namespace temper::cli {
namespace {

std::string as_text(const profile::Comparison& comparison) {
  std::string text = fmt::format("overlap {:.4f} by function", comparison.overlap);
  if (comparison.address_overlap)
    text += fmt::format(", {:.4f} by address", *comparison.address_overlap);
  text += '\n';
  if (!comparison.movers.empty())
    text += fmt::format("\n{:>8}{:>8}{:>9}  function\n", "A", "B", "change");
  for (const profile::Mover& mover : comparison.movers) {
    const std::string binary =
        mover.name.binary.empty() ? "" : " (" + support::printable(mover.name.binary) + ")";
    text += fmt::format("{:7.2f}%{:7.2f}%{:+8.2f}%  {}{}\n", 100 * mover.before, 100 * mover.after,
                        100 * (mover.after - mover.before),
                        support::printable(support::demangle(mover.name.function)), binary);
  }
  return text;
}

std::string as_json(const profile::Comparison& comparison) {
  report::JsonWriter json;
  json.object([&] {
    json.field("overlap", comparison.overlap);
    if (comparison.address_overlap) json.field("address_overlap", *comparison.address_overlap);
    json.key("movers").objects(comparison.movers, [&](const profile::Mover& mover) {
      json.field("function", mover.name.function);
      json.field("binary", mover.name.binary);
      json.field("a", mover.before);
      json.field("b", mover.after);
    });
  });
  return std::move(json).finish();
}

class Diff : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("A", &before_, "A profile").required();
    arguments.add("B", &after_, "The profile to compare it with").required();
    arguments.add("--top", &top_, "How many movers to list (default: 20)").value("N");
    arguments.add("--json", &json_, "Write JSON");
    reader_.declare(arguments);
  }

  int run(Console& console) override {
    const bool is_source = source::is_source_profile(before_) || source::is_source_profile(after_);
    if (is_source)
      reader_.refuse_options_for(source::is_source_profile(before_) ? before_ : after_);
    profile::Comparison comparison =
        is_source ? compare_source_profiles(before_, after_, console) : compare_counts(console);
    comparison.movers.resize(std::min<size_t>(comparison.movers.size(), top_));
    console.print(json_ ? as_json(comparison) : as_text(comparison));
    return 0;
  }

 private:
  struct Side {
    std::set<std::string> events;
    profile::Shares shares;
  };

  profile::Comparison compare_counts(Console& console) {
    const Side before = read(before_, console);
    const Side after = read(after_, console);
    if (!profile::are_alike(before.events, after.events)) {
      console.warn(fmt::format("comparing unlike events: {} in {} with {} in {}",
                               *before.events.begin(), before_, *after.events.begin(), after_));
    }
    return profile::compare(before.shares, after.shares);
  }

  Side read(const std::string& input, Console& console) {
    profile::Profile profile = reader_.read(input, console);
    reader_.add_functions(profile, profile::ShapeDetail::Names, console);
    Side side{reader_.choose_events(profile, console)};
    profile::replace_with_origins(profile);
    side.shares = profile::shares_of(profile, side.events);
    if (side.shares.by_function.empty()) {
      support::fail("{}: it has no counts to compare; 'temper show' says what it holds", input);
    }
    return side;
  }

  std::string before_;
  std::string after_;
  uint64_t top_ = 20;
  bool json_ = false;
  ProfileReader reader_{ProfileReader::Purpose::Counts};
};

const RegisterCommand<Diff> kDiff("diff", "Compare two profiles: their overlap and what moved");

}  // namespace
}  // namespace temper::cli
