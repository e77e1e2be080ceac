#include <algorithm>

#include "cli/export/format.h"
#include "cli/profile_input.h"
#include "support/output_file.h"

namespace temper::cli {
namespace {

// A format with the options that it declared.
struct Candidate {
  std::unique_ptr<ExportFormat> format;
  Arguments own;
};

const Argument* find(const Arguments& arguments, const std::string& names) {
  const auto found = std::ranges::find(arguments.list, names, &Argument::names);
  return found == arguments.list.end() ? nullptr : &*found;
}

Candidate create(const std::string& name) {
  Candidate candidate{export_formats().at(name)()};
  candidate.format->declare(candidate.own);
  return candidate;
}

class Export : public Command {
 public:
  void declare(Arguments& arguments) override {
    input_.declare(arguments);
    Argument& format = arguments.add("--format", &format_, "What to write").required();
    arguments.add("-o,--output", &output_, "The file to write, or - for stdout")
        .value("OUT")
        .required();
    for (const auto& [name, unused] : export_formats()) {
      format.choices.push_back(name);
      for (const Argument& argument : (parsed_[name] = create(name)).own.list) {
        if (find(arguments, argument.names) == nullptr) arguments.list.push_back(argument);
      }
    }
  }

  int run(Console& console) override {
    const std::unique_ptr<ExportFormat> format = chosen_format();
    input_.refuse_overwriting(output_);
    const cfg::Program program =
        format->keeps_layout() ? input_.open_program() : input_.open_original(console);
    profile::ReadOptions wanted;
    format->prepare(program, wanted);
    const profile::LoadedProfile loaded = input_.load(program, console, wanted);
    support::write_atomically(output_, format->render(program, loaded, console));
    return 0;
  }

 private:
  // The parser stored each option in the first format to declare it. Those that differ from their
  // defaults were given, and go to the chosen format.
  std::unique_ptr<ExportFormat> chosen_format() const {
    Candidate chosen = create(format_);
    for (const auto& [name, parsed] : parsed_) {
      const Candidate defaults = create(name);
      for (const Argument& argument : parsed.own.list) {
        const auto pass_on = [&]<class T>(T* value) {
          if (*value == *std::get<T*>(find(defaults.own, argument.names)->destination)) return;
          const Argument* own = find(chosen.own, argument.names);
          if (own == nullptr) {
            throw support::UsageError(fmt::format("{} belongs to --format {}, not {}; leave it out",
                                                  argument.names, name, format_));
          }
          *std::get<T*>(own->destination) = *value;
        };
        std::visit(pass_on, argument.destination);
      }
    }
    return std::move(chosen.format);
  }

  ProfileInput input_;
  std::string format_;
  std::string output_;
  std::map<std::string, Candidate> parsed_;
};

const RegisterCommand<Export> kExport("export", "Write a profile for a compiler, BOLT or a viewer");

}  // namespace

ExportFormatTable& export_formats() {
  static ExportFormatTable table;
  return table;
}

}  // namespace temper::cli
