#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <mutex>
#include <string>

#include "dwarf/unit.h"

namespace temper::dwarf {

// Finds what -gsplit-dwarf left out of a binary: in BINARY.dwp if that exists, else in .dwo files.
class SplitUnits {
 public:
  explicit SplitUnits(std::string binary_path);

  // The unit that holds the entries of `unit`, which is itself unless it is a skeleton. Safe to
  // call from several threads.
  const Unit& resolve(const Unit& unit);
  const Unit& resolve(Unit&&) = delete;

 private:
  struct Opened {
    std::unique_ptr<DwarfFile> file;  // none if it is in the package
    UnitList list;
  };

  std::unique_ptr<Opened> open_from_package(const Unit& skeleton);
  std::unique_ptr<Opened> open_object(const Unit& skeleton) const;

  std::string binary_path_;
  std::unique_ptr<DwarfFile> package_;
  std::mutex mutex_;
  absl::flat_hash_map<const Unit*, std::unique_ptr<Opened>> opened_;
};

}  // namespace temper::dwarf
