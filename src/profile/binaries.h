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

// The binaries at hand while profiles are read: those that the user named, those still at their
// recorded paths, and those that perf or a package filed under their build id.
class Binaries {
 public:
  void add(const elf::Binary& binary) { entries_.push_back({binary, Role::Named}); }
  // The one whose counts are wanted; then find() passes over other programs and libraries.
  // `program`, if given, must outlive this.
  const elf::Binary& set_subject(const elf::Binary& binary, const cfg::Program* program);

  // Each gives null if the binary is not at hand. The first trusts a name if there is no build id.
  const elf::Binary* find(const ModuleKey& key, const Module& module);
  // These test the counts against the code instead, and never give the subject.
  const elf::Binary* find_recorded(const ModuleKey& key, const Module& module);
  const elf::Binary* find_rewritten(const ModuleKey& key, const Module& module);
  bool was_named(const elf::Binary& binary) { return entry_of(binary).role == Role::Named; }
  std::vector<const elf::Binary*> named() const;
  // What BOLT's text is taken to be of: the one that the user named, or else the subject. Null if
  // there are none or several.
  const elf::Binary* assume_for_text();
  bool subject_was_assumed() const { return subject_was_assumed_; }
  // `binary` came from this object.
  const cfg::Program& program_of(const elf::Binary& binary);

 private:
  enum class Role : uint8_t { Subject, Named, Found };
  struct Entry {
    elf::Binary binary;
    Role role = Role::Found;
    const cfg::Program* program = nullptr;
    std::unique_ptr<cfg::Program> owned;
  };

  using Test = absl::FunctionRef<bool(Entry&)>;
  const elf::Binary* search(const ModuleKey& key, const Module& module, Test is_wanted);
  bool was_recorded(const ModuleKey& key, const Module& module, Entry& entry);
  Entry& entry_of(const elf::Binary& binary);

  std::deque<Entry> entries_;
  const elf::Binary* subject_ = nullptr;
  bool subject_was_assumed_ = false;
};

// For counts that came by link-time address, in place of a recording's mapping.
ModuleKey key_for(const elf::Binary& binary);
Module module_for(const elf::Binary& binary, const std::string& event, BinaryCounts counts);

// The last part of the path, with no demand that the file exists.
std::string file_name(const std::string& path);

}  // namespace temper::profile
