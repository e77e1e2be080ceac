#include "perf/format.h"

namespace temper::perf {

bool is_recording(std::string_view start) {
  return start.starts_with(kMagic) || start.starts_with("2ELIFREP") ||
         start.starts_with("PERFFILE");
}

}  // namespace temper::perf
