// What counted code calls, by way of entry.S. Signal handlers and other threads may come in at any
// point, so nothing here takes a lock.

#include "runtime/process.h"

#define ROUTINE extern "C" [[gnu::no_caller_saved_registers, gnu::flatten]] void

namespace temper::runtime {

// The stack, as entry.S leaves it.
struct Frame {
  uint64_t rdi;
  uint64_t flags;  // the overflow flag in the low byte, then what lahf gives
  uint64_t rax;
  const char* return_address;
  uint64_t argument;
};

namespace {

// The operand of the seven-byte nop that follows the call.
uint64_t* slot_of(const Frame& frame) {
  int32_t distance = 0;
  __builtin_memcpy(&distance, frame.return_address + 3, sizeof distance);
  return reinterpret_cast<uint64_t*>(const_cast<char*>(frame.return_address) + 7 + distance);
}

void increment(uint64_t& count) {
  if (settings().has_threads) {
    __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
  } else {
    asm("incq %0" : "+m"(count) : : "cc");  // one instruction, which no signal can split
  }
}

Target& target(uint32_t number) { return start_of<Target>(temper_config.targets)[number - 1]; }

// Returns what `link` then holds: the new target's number, another thread's, or 0 if all are used.
uint32_t add_target(uint32_t& link, const uint64_t* slot, uint32_t place) {
  uint32_t& used = reinterpret_cast<CountsHeader*>(shared_memory())->targets_used;
  const uint64_t capacity = temper_config.targets.size / sizeof(Target);
  if (used >= capacity) return 0;
  const uint32_t number = __atomic_add_fetch(&used, 1, __ATOMIC_RELAXED);
  if (number > capacity) return 0;
  target(number).slot = slot - reinterpret_cast<uint64_t*>(shared_memory() + kSlotsOffset);
  target(number).place = place;
  uint32_t found = 0;
  return __atomic_compare_exchange_n(&link, &found, number, false, __ATOMIC_RELEASE,
                                     __ATOMIC_ACQUIRE)
             ? number
             : found;
}

bool holds(uint64_t condition, uint64_t flags) {
  const uint64_t overflow = flags & 1;
  const uint64_t carry = flags >> 8 & 1;
  const uint64_t parity = flags >> 10 & 1;
  const uint64_t zero = flags >> 14 & 1;
  const uint64_t sign = flags >> 15 & 1;
  const uint64_t less = sign ^ overflow;
  // In the order of the condition codes, each of which is followed by its opposite.
  const uint64_t outcomes = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
                            parity << 5 | less << 6 | (less | zero) << 7;
  return ((outcomes >> condition / 2 ^ condition) & 1) != 0;
}

}  // namespace

ROUTINE temper_check(const Frame& frame) {
  const auto stack = reinterpret_cast<uintptr_t>(&frame);
  const uintptr_t high = __atomic_load_n(&process().stack_high, __ATOMIC_ACQUIRE);
  if (stack >= high || stack < process().stack_low) [[unlikely]]
    prepare_to_count(stack);
}

// Targets outside the binary are not kept: they are what remains of the branch's count.
ROUTINE temper_count_target(const Frame& frame) {
  const uint64_t place =
      frame.argument - reinterpret_cast<uintptr_t>(start_of(temper_config.original_code));
  if (place >= temper_config.original_code.size) return;
  uint64_t* slot = slot_of(frame);
  auto* link = reinterpret_cast<uint32_t*>(slot);
  constexpr uint32_t kScatter = 0x9e3779b1;
  for (uint32_t path = place * kScatter;; path <<= 1) {
    uint32_t number = __atomic_load_n(link, __ATOMIC_ACQUIRE);
    if (number == 0) number = add_target(*link, slot, place);
    if (number == 0) return;
    if (target(number).place == place) return increment(target(number).count);
    link = &target(number).children[path >> 31];
  }
}

// The branch has two slots: how often it ran, and how often it was mispredicted.
ROUTINE temper_predict(const Frame& frame) {
  constexpr unsigned kUsualStackBits = 23;
  const uintptr_t thread =
      settings().has_threads ? reinterpret_cast<uintptr_t>(&frame) >> kUsualStackBits : 0;
  auto* predictors =
      reinterpret_cast<BranchPredictor*>(start_of(temper_config.data) + kPredictorsOffset);
  uint64_t* slots = slot_of(frame);
  const uint64_t branch = (reinterpret_cast<char*>(slots) - shared_memory()) / (2 * sizeof *slots);
  increment(slots[0]);
  if (predictors[thread % kPredictorCount].mispredicts(branch,
                                                       holds(frame.argument, frame.flags))) {
    increment(slots[1]);
  }
}

}  // namespace temper::runtime
