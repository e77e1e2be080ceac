#pragma once

// What temper, the code that it injects and the reader of counts agree on.

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

#include "runtime/branch_predictor.h"

namespace temper::runtime {

// The first eight bytes of a counts file and of a counter map; the last is the format's version.
constexpr char kCountsMagic[] = "TEMPERC1";
constexpr char kMapMagic[] = "TEMPERM1";
constexpr uint32_t kMagicSize = 8;

// A counts file is the image of a process's shared memory: this header, then 64-bit slots from
// kSlotsOffset, then the Target records.
struct CountsHeader {
  char magic[kMagicSize];
  char map_name[48];  // in the same folder
  uint32_t targets_used;
};
constexpr uint32_t kSlotsOffset = 64;
static_assert(sizeof(CountsHeader) <= kSlotsOffset);

// How often an indirect branch went to one place. The targets of one branch form a tree, whose
// root's number is in the branch's slot. Numbers start at 1.
struct Target {
  uint64_t count;
  uint32_t slot;
  uint32_t place;  // from the start of the original code
  uint32_t children[2];
};

// The added data: a page that fork clears, private memory, then the shared memory.
constexpr uint32_t kPageSize = 4096;
constexpr uint32_t kPredictorCount = 64;
constexpr uint32_t kPredictorsOffset = 8 * kPageSize;
constexpr uint32_t kSharedOffset = kPredictorsOffset + kPredictorCount * sizeof(BranchPredictor);

// Bytes in the binary, by their distance from the start of the runtime's code.
struct Extent {
  int64_t start;
  uint64_t size;
};

// The runtime's code starts with this. temper reads the routines' offsets and fills in the rest.
// Each routine keeps every register and flag.
struct Config {
  // Called after anything that may have forked.
  uint32_t check_process;
  // Called with the red zone skipped, wherever a new thread may arrive. Returns past the red zone.
  uint32_t check_thread;
  // These two pop an argument: a branch's target, and a condition code. Their call is followed by
  // a nop whose operand is the branch's slot.
  uint32_t count_target;
  uint32_t predict;

  Extent data;
  Extent targets;
  Extent original_code;
  Extent copies;
  Extent lockable;  // the ULEB128 distances between the increments in `copies`
  Extent map;
  Extent default_folder;  // ends with a NUL
  CountsHeader header;
};

static_assert(sizeof(Config) <= 256, "the room that entry.S leaves");

}  // namespace temper::runtime
