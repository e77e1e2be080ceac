#pragma once

#include "emulate/translator.h"

namespace temper::emulate {

// Has blocks translated when they are first reached, and joins them up so that later passes stay
// in translated code. Code that may change is kept for one trace, and nothing else jumps to it.
class Linker {
 public:
  Linker(Machine& machine, ShadowMemory& memory);

  const Routines& routines() const { return routines_; }
  const Branch& site(uint32_t id) const {
    return (id < kFirstChangingSite ? fixed_ : changing_).site(id);
  }

  void begin_trace(Process& process);
  void forget_code() { forget(fixed_); }

  // Each of these returns where to go on.
  const uint8_t* block_at(uint64_t address);
  // For an indirect branch.
  const uint8_t* look_up(uint64_t address);
  // For a direct one, whose call to Routines::link has this return address.
  const uint8_t* link(uint8_t* return_address);

 private:
  static constexpr uint32_t kFirstChangingSite = 1 << 30;

  const uint8_t* find(uint64_t address) const;
  // Null if there is no code there, or no room for it.
  BlockCache* cache_for(uint64_t address);
  const uint8_t* translate(uint64_t address, BlockCache* cache);
  void forget(BlockCache& cache);
  TableEntry& jump_entry(uint64_t address) {
    return machine_.jumps[address % machine_.jumps.size()];
  }

  Machine& machine_;
  ShadowMemory& memory_;
  Process* process_ = nullptr;
  Routines routines_;
  Translator translator_;
  BlockCache fixed_;
  BlockCache changing_;
};

}  // namespace temper::emulate
