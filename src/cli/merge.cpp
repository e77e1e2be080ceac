#include <absl/strings/numbers.h>

#include "cli/profile_reader.h"
#include "cli/source_profiles.h"
#include "profile/read_many.h"
#include "profile/stored/format.h"
#include "source/files.h"
#include "support/output_file.h"
#include "support/text.h"

namespace temper::cli {
namespace {

using profile::WeightedFile;

WeightedFile parse_weight(const std::string& text) {
  const size_t comma = text.find(',');
  WeightedFile input{text.substr(comma + 1)};
  if (comma == std::string::npos || !absl::SimpleAtoi(text.substr(0, comma), &input.weight) ||
      input.weight == 0) {
    throw support::UsageError(fmt::format(
        "--weight takes a whole number above 0 and a profile, as in 3,perf.data; not '{}'", text));
  }
  return input;
}

class Merge : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("PROFILE", &inputs_, "Recordings, stored profiles, or folders of them");
    arguments.add("-o,--output", &output_, "The .temper file, or the compiler's profile, to write")
        .value("OUT")
        .required();
    arguments.add("--weight", &weighted_, "Add PROFILE too, counted N times; repeats")
        .value("N,PROFILE");
    arguments.add("--skip-bad", &skips_bad_, "Name and leave out profiles that cannot be read");
    arguments.add("--partial", &is_partial_,
                  "OUT will be merged again: it may be empty, and needs no function names");
    reader_.declare(arguments);
  }

  int run(Console& console) override {
    const std::vector<WeightedFile> files = list_files(console);
    for (const WeightedFile& file : files) support::refuse_overwriting(file.path, output_);
    for (const std::string& binary : reader_.named_binaries())
      support::refuse_overwriting(binary, output_);
    if (merge_if_for_compilers(files, console)) return 0;

    support::OutputFile output(output_);
    profile::Profile sum = read(files, console);
    for (const auto& [key, module] : sum.modules) {
      for (const std::string& path : module.paths) support::refuse_overwriting(path, output_);
    }
    if (!is_partial_) {
      reader_.keep_asked_events(sum);
      if (!sum.has_counts()) {
        support::fail("{}: there are no counts to merge; 'temper show' says what a profile holds",
                      files.front().path);
      }
      reader_.add_functions(sum, profile::ShapeDetail::Blocks, console);
    }
    output.write(profile::write_stored(sum));
    output.commit();
    for (const std::string& line : profile::describe_whole(sum.accounting())) console.note(line);
    return 0;
  }

 private:
  profile::Profile read(const std::vector<WeightedFile>& files, Console& console) const {
    std::vector<elf::Binary> binaries;
    for (const std::string& path : reader_.named_binaries())
      binaries.push_back(elf::Binary::open(path));
    profile::ManyProfiles read =
        profile::read_many(files, {reader_.read_options(), binaries, skips_bad_}, console);

    for (const std::string& line : read.warnings) console.warn(line);
    if (read.failures.empty()) return std::move(read.sum);
    if (!skips_bad_) {
      support::fail("{}{}", read.failures.front(),
                    files.size() > 1 ? ", or leave it out with --skip-bad" : "");
    }
    for (const std::string& line : read.failures) console.warn("skipped " + line);
    console.note(fmt::format("Skipped {} of {}", support::with_commas(read.failures.size()),
                             support::counted(files.size(), "profile")));
    return std::move(read.sum);
  }

  bool merge_if_for_compilers(const std::vector<WeightedFile>& files, Console& console) const {
    const auto found = std::ranges::find_if(files, source::is_source_profile, &WeightedFile::path);
    if (found == files.end()) return false;
    reader_.refuse_options_for(found->path);
    if (skips_bad_ || is_partial_) {
      throw support::UsageError(fmt::format(
          "{}: --skip-bad and --partial are not for a compiler's profile; leave them out",
          found->path));
    }
    std::vector<std::string> paths;
    std::vector<double> weights;
    for (const WeightedFile& file : files) {
      paths.push_back(file.path);
      weights.push_back(file.weight);
    }
    merge_source_profiles(paths, weights, output_, console);
    return true;
  }

  std::vector<WeightedFile> list_files(Console& console) const {
    std::vector<WeightedFile> inputs;
    for (const std::string& path : inputs_) inputs.push_back({path});
    for (const std::string& text : weighted_) inputs.push_back(parse_weight(text));
    if (inputs.empty()) throw support::UsageError("no profile given; see 'temper merge --help'");
    std::vector<WeightedFile> files;
    for (const WeightedFile& input : inputs) {
      for (const std::string& path : ProfileReader::list(input.path, console))
        files.push_back({path, input.weight});
    }
    return files;
  }

  std::vector<std::string> inputs_;
  std::vector<std::string> weighted_;
  std::string output_;
  bool skips_bad_ = false;
  bool is_partial_ = false;
  ProfileReader reader_{ProfileReader::Purpose::Storing};
};

const RegisterCommand<Merge> kMerge("merge", "Sum profiles into one .temper file");

}  // namespace
}  // namespace temper::cli
