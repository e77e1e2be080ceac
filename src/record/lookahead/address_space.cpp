#include "record/lookahead/address_space.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <algorithm>

#include "record/procfs.h"

namespace temper::record {
namespace {

// Through a pipe, so that a page which is not there gives an error and not a signal.
bool copy_own_page(uint64_t address, uint8_t* into) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return false;
  const support::Descriptor out(ends[0]), in(ends[1]);
  return write(in.get(), reinterpret_cast<void*>(address), emulate::kPageSize) ==
             emulate::kPageSize &&
         read(out.get(), into, emulate::kPageSize) == emulate::kPageSize;
}

}  // namespace

bool Code::is_fixed() const {
  const bool is_loaded = mapping.inode != 0 || mapping.path == "[vdso]";
  return is_loaded && (mapping.protection & PROT_WRITE) == 0 && mapping.flags == MAP_PRIVATE;
}

std::vector<Code> AddressSpace::refresh(pid_t tid) {
  tid_ = tid;
  if (still_has_code_mappings(tid, mappings_)) return {};
  mappings_ = read_code_mappings(tid);

  std::vector<Code> appeared;
  const std::vector<Code> before = std::exchange(code_, {});
  for (const perf::CodeMapping& mapping : mappings_) {
    const auto old = std::ranges::lower_bound(
        before, mapping.range.begin, {}, [](const Code& code) { return code.mapping.range.begin; });
    if (old != before.end() && old->mapping == mapping) {
      code_.push_back(*old);
    } else {
      code_.push_back({mapping, FileVersion::of(reachable_path(tid, mapping))});
      appeared.push_back(code_.back());
    }
  }
  return appeared;
}

bool AddressSpace::read_page(uint64_t address, uint8_t* into) {
  const iovec ours{into, emulate::kPageSize};
  const iovec theirs{reinterpret_cast<void*>(address), emulate::kPageSize};
  return process_vm_readv(tid_, &ours, 1, &theirs, 1, 0) == emulate::kPageSize ||
         read_clock_page(address, into);
}

// The pages just below the vDSO hold the time. No other process may read them, but ours are the
// same.
bool AddressSpace::read_clock_page(uint64_t address, uint8_t* into) const {
  constexpr uint64_t kClockPages = 8 * emulate::kPageSize;
  const auto vdso =
      std::ranges::find(code_, "[vdso]", [](const Code& code) { return code.mapping.path; });
  if (vdso == code_.end()) return false;
  const uint64_t distance = vdso->mapping.range.begin - address;
  return distance <= kClockPages && copy_own_page(getauxval(AT_SYSINFO_EHDR) - distance, into);
}

emulate::CodeKind AddressSpace::code_at(uint64_t address) {
  const auto code = std::ranges::upper_bound(
      code_, address, {}, [](const Code& code) { return code.mapping.range.end; });
  if (code == code_.end() || !code->mapping.range.contains(address)) return emulate::CodeKind::None;
  return code->is_fixed() ? emulate::CodeKind::Fixed : emulate::CodeKind::Changing;
}

}  // namespace temper::record
