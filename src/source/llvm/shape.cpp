#include "source/llvm/shape.h"

#include <algorithm>

#include "source/names.h"

namespace temper::source::llvm {

void shape(Conversion& conversion) {
  merge_copies(conversion.profile);
  keep_hottest_of_each_name(conversion.profile, "compile with -funique-internal-linkage-names",
                            conversion.warnings);
  copy_to_aliases(conversion.profile);
}

void unlist(Profile& profile, std::span<const std::string_view> names) {
  std::erase_if(profile.symbols,
                [&](auto name) { return std::ranges::binary_search(names, name); });
}

}  // namespace temper::source::llvm
