#include "profile/stale/old_build.h"

#include <algorithm>

#include "profile/check.h"
#include "profile/rewritten/origin.h"

namespace temper::profile {

std::optional<Origin> describe_old_build(const ModuleKey& key, const Module& module,
                                         Binaries& binaries) {
  if (const elf::Binary* rewritten = binaries.find_rewritten(key, module)) {
    return recover_origin(module, *rewritten, ShapeDetail::Blocks);
  }
  if (module.origin) return module.origin;

  std::optional<std::vector<FunctionShape>> functions;
  if (const elf::Binary* recorded = binaries.find_recorded(key, module)) {
    functions = shapes_of(binaries.program_of(*recorded), module.tracks, "", ShapeDetail::Blocks);
  }
  const auto has_blocks = [](const FunctionShape& each) { return !each.blocks.empty(); };
  if (!functions && std::ranges::none_of(module.functions, has_blocks)) return std::nullopt;
  Origin old{.tracks = module.tracks};
  old.functions = functions ? std::move(*functions) : std::vector(module.functions);
  for (const auto& [event, track] : module.tracks) old.events[event] = claim(track);
  return old;
}

}  // namespace temper::profile
