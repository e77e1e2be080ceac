#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <tuple>
#include <vector>

#include "perf/metadata.h"
#include "profile/profile.h"
#include "profile/recording/address_space.h"
#include "support/ids.h"

namespace temper::profile {

enum class ModuleId : uint32_t {};

// A module as one recording names it.
struct RecordedModule {
  ModuleKind kind = ModuleKind::File;
  std::string path;
  std::string build_id;
  std::string anchor;
  uint64_t load_bias = UINT64_MAX;
};

struct Place {
  ModuleId module;
  uint64_t offset;
};

// The modules of one recording. A Location is the number of a region, which is one stretch of one
// module, above kRegionBits bits of offset into it.
class ModuleTable {
 public:
  static constexpr unsigned kRegionBits = 41;
  // A mapping starts in the first half of its region, so this much always fits.
  static constexpr uint64_t kLargestMapping = uint64_t{1} << (kRegionBits - 1);

  ModuleTable();

  // The location of `offset` in a module that is mapped there at `address`.
  Location enter(const RecordedModule& module, uint64_t offset, uint64_t address);
  // The first regions stand for addresses that no mapping covers, in user and kernel space.
  static Location unmapped(uint64_t address, bool in_kernel);

  Place place_of(Location location) const {
    const Place& region = regions_[location >> kRegionBits];
    return {region.module, region.offset + (location & ((uint64_t{1} << kRegionBits) - 1))};
  }
  const support::IdVector<ModuleId, RecordedModule>& modules() const { return modules_; }

  // Takes in the ids beyond those given before.
  void learn_build_ids(const std::vector<perf::BuildId>& ids);
  ModuleKey key_of(ModuleId id) const;
  // With no counts yet.
  Module describe(ModuleId id) const;

 private:
  support::IdVector<ModuleId, RecordedModule> modules_;
  absl::flat_hash_map<std::tuple<ModuleKind, std::string, std::string>, ModuleId> module_ids_;
  std::vector<Place> regions_;
  absl::flat_hash_map<std::pair<ModuleId, uint64_t>, uint64_t> region_numbers_;
  absl::flat_hash_map<std::string, std::string> build_id_by_path_;
  size_t ids_learnt_ = 0;
};

// The path that perf gives the kernel's own code, before the name of its anchor symbol.
constexpr std::string_view kKernelPath = "[kernel.kallsyms]";

}  // namespace temper::profile
