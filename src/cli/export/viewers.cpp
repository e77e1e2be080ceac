#include "report/viewers/viewers.h"

#include "cli/export/format.h"

namespace temper::cli {
namespace {

class Pprof : public ExportFormat {
  bool keeps_layout() const override { return true; }
  void prepare(const cfg::Program& program, profile::ReadOptions& wanted) override {
    sources_.emplace(program);
    wanted.call_stacks = true;
  }
  std::string render(const cfg::Program& program, const profile::LoadedProfile& loaded,
                     Console& /*console*/) override {
    return report::pprof_profile(program, loaded, *sources_);
  }

  std::optional<report::Sources> sources_;
};

class Callgrind : public ExportFormat {
  bool keeps_layout() const override { return true; }
  void prepare(const cfg::Program& program, profile::ReadOptions& /*wanted*/) override {
    sources_.emplace(program);
  }
  std::string render(const cfg::Program& program, const profile::LoadedProfile& loaded,
                     Console& /*console*/) override {
    return report::callgrind_profile(program, loaded.counts, *sources_);
  }

  std::optional<report::Sources> sources_;
};

class Lcov : public ExportFormat {
  void prepare(const cfg::Program& program, profile::ReadOptions& /*wanted*/) override {
    debug_info_ = dwarf::DebugInfo::require(program.binary(), program.debug_file());
  }
  std::string render(const cfg::Program& program, const profile::LoadedProfile& loaded,
                     Console& console) override {
    if (loaded.counts.evidence != profile::Evidence::Exact) {
      console.warn(
          "sampling cannot show that a line never ran, so only lines with counts are listed; for "
          "coverage, use the counts of 'temper instrument'");
    }
    return report::lcov_tracefile(program, loaded.counts, *debug_info_);
  }

  std::optional<dwarf::DebugInfo> debug_info_;
};

const RegisterExportFormat<Pprof> kPprof("pprof");
const RegisterExportFormat<Callgrind> kCallgrind("callgrind");
const RegisterExportFormat<Lcov> kLcov("lcov");

}  // namespace
}  // namespace temper::cli
