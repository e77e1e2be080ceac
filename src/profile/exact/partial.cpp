#include "profile/exact/partial.h"

#include <algorithm>

namespace temper::profile {

support::IdVector<cfg::FunctionId, bool> find_partial(const cfg::Program& program,
                                                      const BinaryCounts& counts) {
  const auto& functions = program.functions();
  support::IdVector<cfg::FunctionId, bool> is_partial(functions.size());
  for (const support::AddressRange range : counts.partial) {
    auto function = std::ranges::upper_bound(
        functions, range.begin, {}, [](const cfg::Function& each) { return each.range().end; });
    for (; function != functions.end() && function->address < range.end; ++function) {
      is_partial[static_cast<cfg::FunctionId>(function - functions.begin())] = true;
    }
  }
  return is_partial;
}

}  // namespace temper::profile
