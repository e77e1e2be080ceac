#include "cli/export/format.h"
#include "profile/bolt/fdata_writer.h"

namespace temper::cli {
namespace {

class Bolt : public ExportFormat {
 public:
  void declare(Arguments& arguments) override {
    arguments.add("--inferred", &inferred_, "bolt: write inferred edge counts, not the raw ones");
  }

  std::string render(const cfg::Program& program, const profile::LoadedProfile& loaded,
                     Console& /*console*/) override {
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
