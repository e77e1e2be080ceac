#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>

#include "perf/records.h"
#include "profile/options.h"
#include "profile/recording/module_table.h"

namespace temper::profile {

// Everything that a sample's addresses can lie in.
struct MemoryView {
  AddressSpace user;
  AddressSpace kernel;
};

// Follows the recorded processes through time.
class Processes {
 public:
  Processes(const ReadOptions& options, std::string source)
      : options_(options), source_(std::move(source)) {}

  // Takes any record but a sample.
  void apply(support::Bytes record);

  // A sample that names no thread belongs to the process that last mapped something.
  perf::Thread resolve(std::optional<perf::Thread> thread) const {
    return thread.value_or(perf::Thread{last_mapper_, last_mapper_});
  }
  bool is_wanted(perf::Thread thread) const;
  const AddressSpace& space_of(uint32_t pid) { return spaces_[pid]; }
  const AddressSpace& kernel() const { return kernel_; }
  ModuleTable& modules() { return modules_; }

 private:
  void map_kernel(perf::MapRecord map);
  void map_file(AddressSpace& space, const perf::MapRecord& map);
  void map_anonymous(AddressSpace& space, const perf::MapRecord& map);
  void fork(const perf::ForkRecord& fork);
  bool is_in(const Mapping* mapping, ModuleKind kind) const;

  const ReadOptions& options_;
  std::string source_;
  ModuleTable modules_;
  AddressSpace kernel_;
  absl::flat_hash_map<uint32_t, AddressSpace> spaces_;
  absl::flat_hash_map<uint32_t, std::string> thread_names_;
  uint32_t last_mapper_ = 0;
};

// Turns addresses into locations. Most lie in the same mapping as the one before.
class Locator {
 public:
  void look_in(const MemoryView& view) {
    view_ = &view;
    latest_ = previous_ = {};
  }
  Location locate(uint64_t address) {
    if (latest_.contains(address)) [[likely]]
      return latest_.location_of(address);
    return search(address, false);
  }
  Location locate(const perf::Sample& sample);

 private:
  Location search(uint64_t address, bool in_kernel);

  const MemoryView* view_ = nullptr;
  Mapping latest_;
  Mapping previous_;
};

}  // namespace temper::profile
