#include "cli/export/format.h"
#include "profile/bolt/fdata_writer.h"

namespace temper::cli {
namespace {

// Hardware gives a few samples with an empty stack, which are not worth a warning.
bool leaves_out_samples(const profile::LoadedProfile& loaded) {
  uint64_t plain = 0;
  for (const profile::SampleCount& sample : loaded.counts.samples) plain += sample.count;
  return loaded.counts.evidence != profile::Evidence::Samples &&
         plain > loaded.accounting.samples[profile::Fate::ThisBinary] / 10;
}

class Bolt : public ExportFormat {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("--inferred", &inferred_, "bolt: write inferred edge counts, not the raw ones");
  }

  bool keeps_layout() const override { return true; }

  std::string render(const cfg::Program& program, const profile::LoadedProfile& loaded,
                     Console& console) override {
    if (!inferred_ && leaves_out_samples(loaded)) {
      console.warn(
          "fdata holds branches or plain samples, not both, so the samples are left out; "
          "--inferred uses both");
    }
    std::string text = inferred_ ? profile::write_inferred_fdata(program, loaded.counts)
                                 : profile::write_fdata(program, loaded.counts, loaded.event);
    if (text.empty()) {
      support::fail(
          "{}: the profile has nothing that BOLT can use in any function; record a longer run",
          program.binary().path());
    }
    return text;
  }

 private:
  bool inferred_ = false;
};

const RegisterExportFormat<Bolt> kBolt("bolt");

}  // namespace
}  // namespace temper::cli
