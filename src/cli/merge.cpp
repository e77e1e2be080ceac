#include <absl/strings/numbers.h>

#include "cli/profile_reader.h"
#include "cli/source_profiles.h"
#include "profile/stored/format.h"
#include "source/files.h"
#include "support/output_file.h"

namespace temper::cli {
namespace {

struct WeightedFile {
  std::string path;
  uint64_t weight = 1;
};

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
    reader_.declare(arguments);
  }

  int run(Console& console) override {
    const std::vector<WeightedFile> files = list_files(console);
    for (const WeightedFile& file : files) support::refuse_overwriting(file.path, output_);
    for (const std::string& binary : reader_.named_binaries())
      support::refuse_overwriting(binary, output_);
    if (merge_if_for_compilers(files, console)) return 0;

    profile::Profile sum;
    for (const WeightedFile& file : files) {
      profile::Profile one = reader_.read(file.path, console);
      profile::multiply(one, file.weight);
      profile::add(sum, std::move(one));
    }
    reader_.keep_asked_events(sum);
    if (!sum.has_counts()) {
      support::fail("{}: there are no counts to merge; 'temper show' says what a profile holds",
                    files.front().path);
    }
    reader_.add_functions(sum, profile::ShapeDetail::Blocks, console);
    support::write_atomically(output_, profile::write_stored(sum));
    for (const std::string& line : profile::describe_whole(sum.accounting())) console.note(line);
    return 0;
  }

 private:
  bool merge_if_for_compilers(const std::vector<WeightedFile>& files, Console& console) const {
    if (std::ranges::none_of(files, source::is_source_profile, &WeightedFile::path)) return false;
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
  ProfileReader reader_{ProfileReader::Purpose::Storing};
};

const RegisterCommand<Merge> kMerge("merge", "Sum profiles into one .temper file");

}  // namespace
}  // namespace temper::cli
