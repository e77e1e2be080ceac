#include "cli/stand_ins/commands.h"

#include <algorithm>

#include "cli/profile_reader.h"
#include "cli/source_profiles.h"
#include "profile/bolt/fdata_sum.h"
#include "source/files.h"
#include "source/summary.h"
#include "support/output_file.h"
#include "support/text.h"

namespace temper::cli {
namespace {

class Merger : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("FILE", &inputs_, "");
    arguments.add("--output", &output_, "");
  }

  int run(Console& console) override {
    std::vector<std::string> paths;
    for (const std::string& input : inputs_) {
      std::ranges::copy(ProfileReader::list(input, console), std::back_inserter(paths));
    }
    for (const std::string& path : paths) support::refuse_overwriting(path, output_);
    const std::string content = sum(paths, console);
    if (content.empty())
      support::fail("{}: there are no counts to merge; record again", inputs_[0]);
    support::write_atomically(output_, content);
    return 0;
  }

 private:
  // Empty if there are no counts.
  virtual std::string sum(const std::vector<std::string>& paths, Console& console) const = 0;

  std::vector<std::string> inputs_;
  std::string output_;
};

class FdataMerger : public Merger {
  std::string sum(const std::vector<std::string>& paths, Console& console) const override {
    std::vector<std::string> warnings;
    std::string text = profile::sum_fdata(paths, warnings);
    for (const std::string& warning : warnings) console.warn(warning);
    return text;
  }
};

class SourceMerger : public Merger {
 public:
  void declare(Arguments& arguments) override {
    Merger::declare(arguments);
    arguments.add("--format", &format_, "");
  }

 private:
  std::string sum(const std::vector<std::string>& paths, Console& console) const override {
    source::ProfileFile sum =
        with_warnings(source::merge(paths, std::vector(paths.size(), 1.0)), console);
    if (source::summarize(sum.profile).sum == 0) return {};
    // As in the real tool, the flag means nothing for GCC's profiles.
    if (!format_.empty() && !source::is_for_gcc(sum.format)) {
      sum.format = format_ == "llvm" ? source::Format::LlvmBinary : source::Format::LlvmText;
    }
    return source::write_profile(sum.profile, sum.format);
  }

  std::string format_;
};

class SourceDump : public Command {
 public:
  void declare(Arguments& arguments) override { arguments.add("FILE", &input_, ""); }

  int run(Console& console) override {
    source::ProfileFile file = with_warnings(source::read_profile_file(input_), console);
    std::ranges::stable_sort(file.profile.functions, std::greater(),
                             [](const source::Function& function) { return function.body.total; });
    for (const source::Function& function : file.profile.functions) {
      text_ += fmt::format("{} head:{}", title(function.name, function.body), function.body.head);
      text_ += function.first_run != 0 ? fmt::format(" timestamp: {}\n", function.first_run) : "\n";
      add_body(function.body, 2);
    }
    console.print(text_);
    return 0;
  }

 private:
  static std::string title(std::string_view name, const source::Instance& body) {
    return support::printable(
        fmt::format("{}{}{} total:{}", name, body.file.empty() ? "" : ":", body.file, body.total));
  }

  void start_line(source::Position position, size_t indent) {
    text_.append(indent, ' ').append(std::to_string(position.line));
    text_ += position.discriminator != 0 ? fmt::format(".{}: ", position.discriminator) : ": ";
  }

  void add_body(const source::Instance& body, size_t indent) {
    using Target = std::pair<std::string_view, uint64_t>;
    for (const auto& [position, tally] : body.positions) {
      start_line(position, indent);
      text_ += std::to_string(tally.count);
      std::vector<Target> targets(tally.targets.rbegin(), tally.targets.rend());
      std::ranges::stable_sort(targets, std::greater(), &Target::second);
      for (const auto& [name, count] : targets) {
        text_ += fmt::format("  {}:{}", support::printable(name), count);
      }
      text_ += '\n';
    }
    for (const auto& [site, callee] : body.inlined) {
      start_line(site.position, indent);
      text_ += title(site.callee, callee) + '\n';
      add_body(callee, indent + 2);
    }
  }

  std::string input_;
  std::string text_;
};

template <class Implementation>
CommandEntry entry(std::string_view name) {
  return {name, "", [] { return std::make_unique<Implementation>(); }};
}

}  // namespace

CommandEntry fdata_merge_command() { return entry<FdataMerger>("merge"); }
CommandEntry source_merge_command() { return entry<SourceMerger>("merge"); }
CommandEntry source_dump_command() { return entry<SourceDump>("show"); }

}  // namespace temper::cli
