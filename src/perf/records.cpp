#include "perf/records.h"

#include <sys/mman.h>

#include "support/reader.h"
#include "support/text.h"

namespace temper::perf {

MapRecord parse_map(support::Bytes record, std::string_view source) {
  support::Reader in(record, source);
  const auto header = in.read<perf_event_header>();
  const uint16_t mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  MapRecord map{
      .pid = in.read<Thread>().pid, .start = in.u64(), .size = in.u64(), .offset = in.u64()};
  map.is_kernel = mode == PERF_RECORD_MISC_KERNEL;
  map.is_host_code = (header.misc & PERF_RECORD_MISC_MMAP_DATA) == 0 &&
                     mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER;
  if (header.type == PERF_RECORD_MMAP2) {
    // Device and inode, or else a length, three spare bytes and a build id.
    const support::Bytes identity = in.bytes(4 + kMostBuildIdBytes);
    if ((header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
      map.build_id =
          support::to_hex(identity.subspan(4, std::min<size_t>(identity[0], kMostBuildIdBytes)));
    }
    in.skip(sizeof(uint32_t));  // protection
    map.is_on_huge_pages = (in.u32() & MAP_HUGETLB) != 0;
  }
  map.path = padded_text(in.bytes(in.remaining()));
  return map;
}

NameRecord parse_name(support::Bytes record, std::string_view source) {
  support::Reader in(record, source);
  const bool is_exec = (in.read<perf_event_header>().misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
  return {.thread = in.read<Thread>(),
          .name = padded_text(in.bytes(in.remaining())),
          .is_exec = is_exec};
}

ForkRecord parse_fork(support::Bytes record, std::string_view source) {
  support::Reader in(record, source);
  ForkRecord fork;
  fork.is_synthesized = (in.read<perf_event_header>().misc & PERF_RECORD_MISC_FORK_EXEC) != 0;
  fork.child.pid = in.u32();
  fork.parent.pid = in.u32();
  fork.child.tid = in.u32();
  fork.parent.tid = in.u32();
  return fork;
}

std::string_view padded_text(support::Bytes bytes) {
  const std::string_view text = support::as_text(bytes);
  return text.substr(0, text.find('\0'));
}

}  // namespace temper::perf
