#include "emulate/linker.h"

namespace temper::emulate {
namespace {

constexpr size_t kCallSize = 5;
constexpr size_t kRoomForTrace = 16 << 20;

}  // namespace

Linker::Linker(Machine& machine, ShadowMemory& memory)
    : machine_(machine),
      memory_(memory),
      routines_(emit_routines(machine)),
      translator_(machine, memory, routines_),
      fixed_(machine.code.fixed, 0),
      changing_(machine.code.changing, kFirstChangingSite) {}

void Linker::begin_trace(Process& process) {
  process_ = &process;
  forget(changing_);
  if (fixed_.room() < kRoomForTrace) forget(fixed_);
}

void Linker::forget(BlockCache& cache) {
  for (const auto& [address, block] : cache.blocks()) jump_entry(address) = {};
  cache.clear();
}

const uint8_t* Linker::find(uint64_t address) const {
  const uint8_t* block = fixed_.find(address);
  return block != nullptr ? block : changing_.find(address);
}

BlockCache* Linker::cache_for(uint64_t address) {
  const CodeKind kind = process_->code_at(address);
  if (kind == CodeKind::None || memory_.rest_of_page(address).empty()) return nullptr;
  BlockCache& cache = kind == CodeKind::Fixed ? fixed_ : changing_;
  return cache.room() < BlockCache::kRoomForBlock ? nullptr : &cache;
}

const uint8_t* Linker::translate(uint64_t address, BlockCache* cache) {
  if (cache == nullptr) return routines_.ending(Ending::Fault);
  const uint8_t* block = cache->end();
  translator_.translate_block(address, *cache, fixed_);
  return block;
}

const uint8_t* Linker::block_at(uint64_t address) {
  const uint8_t* block = find(address);
  return block != nullptr ? block : translate(address, cache_for(address));
}

const uint8_t* Linker::look_up(uint64_t address) {
  const uint8_t* block = block_at(address);
  if (block != routines_.ending(Ending::Fault)) {
    jump_entry(address) = {-address, reinterpret_cast<uint64_t>(block)};
  }
  return block;
}

const uint8_t* Linker::link(uint8_t* return_address) {
  const auto address = support::load<uint64_t>(return_address);
  uint8_t* call = return_address - kCallSize;
  const uint8_t* block = find(address);
  if (block == nullptr) {
    BlockCache* cache = cache_for(address);
    // A block that would come straight after the link can take its place.
    if (cache != nullptr && cache->end() == return_address + sizeof address) cache->set_end(call);
    block = translate(address, cache);
  }
  if (block != call && (fixed_.holds(block) || changing_.holds(call))) Emitter(call).jump(block);
  return block;
}

}  // namespace temper::emulate
