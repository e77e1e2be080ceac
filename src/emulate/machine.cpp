#include "emulate/machine.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace temper::emulate {

void Unmap::operator()(void* start) const { munmap(start, size); }

void* map_pages(size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    support::fail("cannot reserve memory for the emulator: {}; raise 'ulimit -v'",
                  std::strerror(errno));
  }
  return start;
}

}  // namespace temper::emulate
