#include <map>

#include "source/gcc/format.h"
#include "source/name_table.h"
#include "source/summary.h"
#include "support/writer.h"

namespace temper::source::gcc {
namespace {

constexpr uint32_t kCallTargetHistogram = 7;
constexpr uint32_t kWorkingSetEntries = 128;

class FileWriter {
 public:
  // Name 0 must stay unused: GCC takes it for an error.
  FileWriter(const Profile& profile, uint32_t version)
      : profile_(profile), version_(version), names_(profile, 1) {}

  std::string write() {
    out_.u32(kMagic);
    out_.u32(version_);
    out_.u32(0);
    if (version_ >= 3) write_summary();
    section(kNamesTag, [&] { write_names(); });
    section(kFunctionsTag, [&] { write_functions(); });
    // Mainline GCC asserts that there are no modules, and never reads the working set.
    section(kModulesTag, [&] { out_.u32(0); });
    section(kWorkingSetTag, [&] {
      for (uint32_t word = 0; word < kWorkingSetEntries * 3; ++word) out_.u32(0);
    });
    return std::string(support::as_text(out_.view()));
  }

 private:
  template <class Fill>
  void section(uint32_t tag, const Fill& fill) {
    out_.u32(tag);
    out_.u32(0);
    const size_t start = out_.size();
    fill();
    out_.patch<uint32_t>(start - 4, (out_.size() - start) / 4);
  }

  void count(uint64_t value) { out_.u64(std::min(value, kLargestCount)); }

  void string(std::string_view text) {
    const size_t size = text.size() + 1;
    out_.u32(version_ == 1 ? support::align_up(size, 4) / 4 : size);
    out_.c_string(text);
    if (version_ == 1) out_.align(4);
  }

  void write_summary() {
    const Summary summary = summarize(profile_);
    out_.u32(kSummaryTag);
    out_.u64(summary.sum);
    count(summary.largest);
    count(summary.largest_head);
    out_.u64(summary.counts);
    out_.u64(profile_.functions.size());
    out_.u64(summary.cutoffs.size());
    for (const Summary::Cutoff& cutoff : summary.cutoffs) {
      out_.u32(cutoff.per_million);
      count(cutoff.least_count);
      out_.u64(cutoff.counts_needed);
    }
  }

  void write_names() {
    std::vector<uint32_t> file_of(names_.names().size(), kUnknownFile);
    if (version_ >= 3) {
      std::map<std::string_view, std::vector<uint32_t>> files;
      for (const Function& function : profile_.functions) {
        if (!function.body.file.empty()) files[function.body.file].push_back(names_[function.name]);
      }
      out_.u32(files.size());
      for (uint32_t number = 0; const auto& [file, names] : files) {
        string(file);
        for (const uint32_t name : names) file_of[name] = number;
        ++number;
      }
    }
    out_.u32(names_.names().size());
    for (size_t name = 0; name < file_of.size(); ++name) {
      string(names_.names()[name]);
      if (version_ >= 3) out_.u32(file_of[name]);
    }
  }

  void write_functions() {
    out_.u32(profile_.functions.size());
    for (const Function& function : profile_.functions) {
      count(function.body.head);
      if (version_ >= 3) out_.u64(function.first_run);
      write_instance(function.name, function.body);
    }
  }

  void write_position(Position position) { out_.u32(position.line << 16 | position.discriminator); }

  void write_instance(std::string_view name, const Instance& instance) {
    out_.u32(names_[name]);
    out_.u32(instance.positions.size());
    out_.u32(instance.inlined.size());
    for (const auto& [position, tally] : instance.positions) {
      write_position(position);
      out_.u32(tally.targets.size());
      count(tally.count);
      for (const auto& [target, calls] : tally.targets) {
        out_.u32(kCallTargetHistogram);
        out_.u64(names_[target]);
        count(calls);
      }
    }
    for (const auto& [site, callee] : instance.inlined) {
      write_position(site.position);
      write_instance(site.callee, callee);
    }
  }

  const Profile& profile_;
  uint32_t version_;
  NameTable names_;
  support::Writer out_;
};

}  // namespace

std::string write(const Profile& profile, uint32_t version) {
  return FileWriter(profile, version).write();
}

}  // namespace temper::source::gcc
