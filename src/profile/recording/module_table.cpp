#include "profile/recording/module_table.h"

#include "support/error.h"

namespace temper::profile {
namespace {

constexpr uint64_t kHalfSpace = uint64_t{1} << 47;
constexpr uint64_t kMostRegions = uint64_t{1} << (64 - ModuleTable::kRegionBits);

}  // namespace

ModuleTable::ModuleTable() {
  const ModuleId user = modules_.add({ModuleKind::Unmapped, "[unmapped]", "", "", 0});
  const ModuleId kernel = modules_.add({ModuleKind::Kernel, "[kernel, unmapped]", "", "", 0});
  for (uint64_t start = 0; start < 2 * kHalfSpace; start += uint64_t{1} << kRegionBits) {
    regions_.push_back(start < kHalfSpace ? Place{user, start}
                                          : Place{kernel, start - 2 * kHalfSpace});
  }
}

Location ModuleTable::unmapped(uint64_t address, bool in_kernel) {
  const bool is_upper_half = address >> 63 != 0;
  // The very last address would read as kOutside.
  return std::min(address % kHalfSpace, kHalfSpace - 2) +
         (in_kernel || is_upper_half ? kHalfSpace : 0);
}

Location ModuleTable::enter(const RecordedModule& module, uint64_t offset, uint64_t address) {
  const auto [named, is_new] =
      module_ids_.try_emplace({module.kind, module.path, module.build_id}, modules_.next_id());
  if (is_new) modules_.add(module);
  uint64_t& bias = modules_[named->second].load_bias;
  bias = std::min(bias, address - offset);

  const uint64_t start = support::align_down(offset, kLargestMapping);
  const auto [region, is_new_region] =
      region_numbers_.try_emplace({named->second, start}, regions_.size());
  if (is_new_region) regions_.push_back({named->second, start});
  if (regions_.size() > kMostRegions) {
    support::fail("the recording maps more than {} files; record fewer processes", kMostRegions);
  }
  return region->second << kRegionBits | (offset - start);
}

void ModuleTable::learn_build_ids(const std::vector<perf::BuildId>& ids) {
  for (; ids_learnt_ < ids.size(); ++ids_learnt_) {
    const perf::BuildId& id = ids[ids_learnt_];
    build_id_by_path_[id.path] = id.hex;
    // If perf found the kernel's image, it lists the id under that path.
    if (id.is_kernel && id.path.find("vmlinux") != std::string::npos) {
      build_id_by_path_.try_emplace(std::string(kKernelPath), id.hex);
    }
  }
}

ModuleKey ModuleTable::key_of(ModuleId id) const {
  const RecordedModule& module = modules_[id];
  const auto listed = build_id_by_path_.find(module.path);
  const bool use_listed = module.build_id.empty() && listed != build_id_by_path_.end();
  return ModuleKey::of(module.kind, use_listed ? listed->second : module.build_id, module.path);
}

Module ModuleTable::describe(ModuleId id) const {
  const RecordedModule& module = modules_[id];
  return {.paths = {module.path}, .anchor = module.anchor, .load_bias = module.load_bias};
}

}  // namespace temper::profile
