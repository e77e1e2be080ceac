#include "profile/recording/processes.h"

#include <fmt/core.h>

#include <algorithm>

namespace temper::profile {
namespace {

constexpr uint64_t kHugePage = 2 << 20;
// The kernel cuts a thread's name to this.
constexpr size_t kLongestName = 15;

bool is_anonymous(const perf::MapRecord& map) {
  constexpr std::array kPrefixes{"//anon", "/anon_hugepage", "/dev/zero", "/memfd:",     "/SYSV",
                                 "[anon",  "[heap]",         "[stack",    "/dev/ashmem/"};
  const auto starts_path = [&](const char* prefix) { return map.path.starts_with(prefix); };
  return map.build_id.empty() &&
         (map.path.empty() || map.is_on_huge_pages || std::ranges::any_of(kPrefixes, starts_path));
}

bool fits_huge_pages(uint64_t start, uint64_t size) { return (start | size) % kHugePage == 0; }

uint64_t usable_size(const perf::MapRecord& map) {
  return std::min({map.size, ModuleTable::kLargestMapping, UINT64_MAX - map.start});
}

}  // namespace

void Processes::apply(support::Bytes record) {
  const uint32_t type = perf::header_of(record).type;
  if (type == PERF_RECORD_FORK) {
    fork(perf::parse_fork(record, source_));
  } else if (type == PERF_RECORD_COMM) {
    const perf::NameRecord name = perf::parse_name(record, source_);
    if (!options_.commands.empty()) thread_names_[name.thread.tid] = name.name;
    if (name.is_exec) spaces_[name.thread.pid] = {};
  } else if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) {
    const perf::MapRecord map = perf::parse_map(record, source_);
    if (!map.is_host_code || usable_size(map) == 0) return;
    if (map.is_kernel || map.pid == UINT32_MAX) return map_kernel(map);
    last_mapper_ = map.pid;
    is_anonymous(map) ? map_anonymous(spaces_[map.pid], map) : map_file(spaces_[map.pid], map);
  }
}

void Processes::fork(const perf::ForkRecord& fork) {
  if (fork.is_synthesized) return;
  if (fork.child.pid != fork.parent.pid) {
    AddressSpace inherited = spaces_[fork.parent.pid];
    spaces_[fork.child.pid] = std::move(inherited);
  }
  if (!options_.commands.empty()) {
    std::string inherited = thread_names_[fork.parent.tid];
    thread_names_[fork.child.tid] = std::move(inherited);
  }
}

// For the kernel's own code the path ends in a symbol's name, and `offset` is where that symbol
// lay at run time. Counting from there undoes KASLR.
void Processes::map_kernel(perf::MapRecord map) {
  RecordedModule module{ModuleKind::Kernel, std::string(map.path), map.build_id};
  if (map.path.starts_with(kKernelPath)) {
    module.path = kKernelPath;
    module.anchor = map.path.substr(kKernelPath.size());
    if (module.anchor.empty()) module.anchor = "_text";
    if (map.offset > map.start && map.offset - map.start < map.size) {
      map.size -= map.offset - map.start;  // old versions of perf start it at 0
      map.start = map.offset;
    }
    if (map.start == 0) return;  // kptr_restrict hid the address
    map.offset = map.offset == 0 || map.offset > map.start ? 0 : map.start - map.offset;
  }
  kernel_.map({map.start, usable_size(map), modules_.enter(module, map.offset, map.start)});
}

bool Processes::is_in(const Mapping* mapping, ModuleKind kind) const {
  return mapping != nullptr &&
         modules_.modules()[modules_.place_of(mapping->location).module].kind == kind;
}

// Programs move their text onto huge pages by copying it into anonymous memory at the same address.
// It shows as whole huge pages on top of the file's mapping or, to a perf that attached later, in
// a hole at the start, middle or end of it.
void Processes::map_file(AddressSpace& space, const perf::MapRecord& map) {
  constexpr std::string_view kDeleted = " (deleted)";
  std::string_view path = map.path;
  if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
  uint64_t hole = 0;
  if (const Mapping* before = space.find(map.start - 1);
      is_in(before, ModuleKind::Jit) && before->end() == map.start && before->size <= map.offset &&
      fits_huge_pages(before->start, before->size)) {
    hole = before->size;
  }
  const Location location = modules_.enter({ModuleKind::File, std::string(path), map.build_id},
                                           map.offset - hole, map.start - hole);
  space.map({map.start - hole, std::min(usable_size(map) + hole, ModuleTable::kLargestMapping),
             location});
}

void Processes::map_anonymous(AddressSpace& space, const perf::MapRecord& map) {
  const uint64_t size = usable_size(map);
  if (fits_huge_pages(map.start, size)) {
    const Mapping* file = space.find(map.start);
    if (file == nullptr) file = space.find_reaching(map.start);
    if (is_in(file, ModuleKind::File) && file->start < map.start + size) {
      // The copy may begin at the huge page's boundary before the file's mapping does.
      const uint64_t start = std::max(map.start, file->start);
      if (map.start + size - file->start < ModuleTable::kLargestMapping) {
        return space.map({start, map.start + size - start, file->location_of(start)});
      }
    }
  }
  const RecordedModule jit{ModuleKind::Jit, fmt::format("/tmp/perf-{}.map", map.pid)};
  space.map({map.start, size, modules_.enter(jit, map.start, map.start)});
}

bool Processes::is_wanted(perf::Thread thread) const {
  if (options_.pids.empty() && options_.commands.empty()) return true;
  const auto is_name_of = [&](uint32_t tid, std::string_view name) {
    const auto found = thread_names_.find(tid);
    return found != thread_names_.end() && found->second == name.substr(0, kLongestName);
  };
  return std::ranges::count(options_.pids, thread.pid) != 0 ||
         std::ranges::any_of(options_.commands, [&](const std::string& name) {
           return is_name_of(thread.tid, name) || is_name_of(thread.pid, name);
         });
}

Location Locator::locate(const perf::Sample& sample) {
  const bool in_guest = sample.cpu_mode == PERF_RECORD_MISC_GUEST_KERNEL ||
                        sample.cpu_mode == PERF_RECORD_MISC_GUEST_USER;
  if (in_guest) return ModuleTable::unmapped(sample.address, false);
  if (latest_.contains(sample.address)) return latest_.location_of(sample.address);
  return search(sample.address, sample.cpu_mode == PERF_RECORD_MISC_KERNEL);
}

Location Locator::search(uint64_t address, bool in_kernel) {
  if (!previous_.contains(address)) {
    const Mapping* found = view_->user.find(address);
    if (found == nullptr) found = view_->kernel.find(address);
    if (found == nullptr) return ModuleTable::unmapped(address, in_kernel);
    previous_ = *found;
  }
  std::swap(latest_, previous_);
  return latest_.location_of(address);
}

}  // namespace temper::profile
