#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "cfg/program.h"
#include "profile/profile.h"

namespace temper::profile {

enum class Match : uint8_t {
  None,
  OtherBuild,  // the same name and another build id
  Name,        // one of the two has no build id
  BuildId,
};
Match match(const ModuleKey& key, const Module& module, const elf::Binary& binary);

// The binaries at hand while profiles are read: those that the user named and, if allowed, those
// still at their recorded paths.
class Binaries {
 public:
  explicit Binaries(bool use_recorded_paths) : use_recorded_paths_(use_recorded_paths) {}

  void add(const elf::Binary& binary) { entries_.push_back({binary, true}); }
  // `program` must outlive this.
  void add(const cfg::Program& program) { entries_.push_back({program.binary(), true, &program}); }

  // Null if it is not at hand.
  const elf::Binary* find(const ModuleKey& key, const Module& module);
  // The one that the user named; null if there are none or several.
  const elf::Binary* only() const;
  // `binary` came from this object.
  const cfg::Program& program_of(const elf::Binary& binary);

 private:
  struct Entry {
    elf::Binary binary;
    bool was_named = false;
    const cfg::Program* program = nullptr;
    std::unique_ptr<cfg::Program> owned;
  };

  bool use_recorded_paths_;
  std::deque<Entry> entries_;
};

// For counts that came by link-time address, in place of a recording's mapping.
ModuleKey key_for(const elf::Binary& binary);
Module module_for(const elf::Binary& binary, const std::string& event, BinaryCounts counts);

// The last part of the path, with no demand that the file exists.
std::string file_name(const std::string& path);

}  // namespace temper::profile
