#pragma once

#include <cstdint>
#include <string_view>

namespace temper::support {

// How library code says how far it has got. This base class shows nothing.
class Progress {
 public:
  virtual ~Progress() = default;
  // `total` is 0 when the amount of work is unknown.
  virtual void begin(std::string_view /*task*/, uint64_t /*total*/) {}
  // May be called from any thread.
  virtual void advance(uint64_t /*amount*/) {}
};

}  // namespace temper::support
