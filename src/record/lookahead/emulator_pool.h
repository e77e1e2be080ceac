#pragma once

#include <list>
#include <map>

#include "emulate/emulator.h"
#include "record/lookahead/address_space.h"

namespace temper::record {

// Translating code costs more than running it, so all processes of one program share an emulator:
// the workers of a server, or the compilers of a build.
class EmulatorPool {
 public:
  // Fails if this machine cannot emulate.
  EmulatorPool() : entries_(1) {}

  // An emulator that holds no translation which is wrong for `space`.
  emulate::Emulator& emulator_for(const FileVersion& program, const AddressSpace& space);

 private:
  struct Entry {
    FileVersion program;
    emulate::Emulator emulator;
    std::map<uint64_t, Code> seen;  // by end address; all that it may have translated

    void forget();
    bool admit(const Code& code);
  };

  std::list<Entry> entries_;  // the most recently used first
};

}  // namespace temper::record
