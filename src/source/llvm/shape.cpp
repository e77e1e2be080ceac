#include "source/llvm/shape.h"

#include "source/names.h"

namespace temper::source::llvm {

void shape(Conversion& conversion) {
  merge_copies(conversion.profile);
  keep_hottest_of_each_name(conversion.profile, "compile with -funique-internal-linkage-names",
                            conversion.warnings);
  copy_to_aliases(conversion.profile);
}

}  // namespace temper::source::llvm
