// Patching a function's entry is safe only if nothing anywhere points inside the patch, and
// decoding a whole large binary to find out takes a second. So the code is scanned raw, as if a
// displacement started at every byte, against a bitmap of the functions in question. That cannot
// miss a reference, and the few functions with a hit are then decoded to rule out the false ones.

#include <algorithm>

#include "isa/x86/decode.h"
#include "isa/x86/effects.h"
#include "rewrite/references/displacements.h"
#include "rewrite/references/first_use.h"
#include "rewrite/references/scans.h"
#include "support/parallel.h"
#include "unwind/frame_table.h"

namespace temper::rewrite {
namespace {

using support::AddressRange;
using support::Bytes;
using support::load;
using Kind = Reference::Kind;

constexpr uint64_t kChunkSize = 1 << 20;
constexpr uint64_t kShortReach = 130;
constexpr uint64_t kLongestPatch = 9;  // endbr64 and a jump
constexpr uint64_t kLongestImmediate = 4;
constexpr uint8_t kLeaOpcode = 0x8d;

bool could_be_short_branch(uint8_t opcode) {
  return (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0 || opcode == 0xeb;
}

bool is_wide_prefix(uint8_t byte) { return (byte & 0xf8) == 0x48; }

// Sizes and masks, which fall among the addresses of a program that is not position-independent.
bool is_round(uint32_t value) { return (value + 1) % 0x1000 <= 1; }

struct RawHit {
  uint64_t source;
  uint64_t target;
};

struct Findings : CodeFindings {
  std::vector<RawHit> raw_hits;
};

class CodeScanner {
 public:
  explicit CodeScanner(const Watch& watch)
      : watch_(watch),
        program_(watch.program),
        binary_(program_.binary()),
        has_absolute_addresses_(!binary_.is_position_independent()),
        reach_(span_of(program_)),
        patches_(has_absolute_addresses_ ? span_of(program_) : AddressRange{}) {
    for (const cfg::Graph* graph : watch.graphs) {
      for (const cfg::FunctionId region : graph->regions) {
        const AddressRange body = program_[region].range();
        reach_.add({body.begin - kLongestImmediate, body.end + kLongestPatch});
      }
      // Without an unwind entry, it may be a table that is read by its absolute address.
      const uint64_t entry = program_[graph->function].address;
      if (!has_absolute_addresses_) continue;
      patches_.add({program_.frames().find(entry) ? entry + 1 : entry, entry + kLongestPatch});
    }
  }

  CodeFindings run() && {
    std::vector<AddressRange> chunks;
    for (const elf::Section& section : binary_.sections()) {
      const uint64_t end = section.sh_addr + binary_.contents(section).size();
      for (uint64_t at = section.sh_addr; section.is_code() && at < end; at += kChunkSize) {
        chunks.push_back({at, std::min(end, at + kChunkSize)});
      }
    }
    gather(chunks.size(), [&](size_t i, Findings& out) { scan_raw(chunks[i], out); });
    gather(watch_.graphs.size(),
           [&](size_t i, Findings& out) { scan_graph(*watch_.graphs[i], out); });
    confirm_raw_hits();
    return std::move(all_);
  }

 private:
  void gather(size_t count, absl::FunctionRef<void(size_t, Findings&)> find) {
    std::vector<Findings> found(count);
    support::parallel_for(count, [&](size_t i) { find(i, found[i]); });
    const auto append = [](auto& to, const auto& more) {
      to.insert(to.end(), more.begin(), more.end());
    };
    for (const Findings& each : found) {
      append(all_.references, each.references);
      append(all_.raw_hits, each.raw_hits);
      append(all_.data_addresses, each.data_addresses);
    }
  }

  // Each scan may read a few bytes past `size`.
  void scan_raw(AddressRange chunk, Findings& out) const {
    const Bytes code = binary_.bytes_from(chunk.begin);
    const size_t size =
        std::min<size_t>(chunk.size(), code.size() - std::min<size_t>(code.size(), 4));
    scan_displacements(chunk.begin, code, size, out);

    if (has_absolute_addresses_) scan_immediates(chunk.begin, code, size, out);
    binary_.file().release(code.first(size));
  }

  void scan_displacements(uint64_t base, Bytes code, size_t size, Findings& out) const {
    for_each_displacement(code, size, [&](size_t i) {
      const uint64_t target = base + i + 5 + load<int32_t>(&code[i + 1]);
      const bool is_operand = is_rip_operand(code[i]);
      const bool takes_address = is_operand && (i == 0 || code[i - 1] == kLeaOpcode);
      if (takes_address) out.data_addresses.push_back(target);
      if (!reach_.has(target)) return;
      if (takes_address && watch_.is_entry(target) &&
          first_use(binary_, base + i - 2) == Use::Dereferenced) {
        out.references.push_back({target, Kind::Access});
      }
      // An access counts even at an entry, and an immediate after it puts `target` a little off.
      const bool may_access = is_operand && (i == 0 || !takes_address);
      if ((may_access || watch_.wants(target)) && !watch_.is_decoded(base + i)) {
        out.raw_hits.push_back({base + i, target});
      }
    });
  }

  void scan_immediates(uint64_t base, Bytes code, size_t size, Findings& out) const {
    for (size_t i = 0; i < size; ++i) {
      const uint32_t value = load<uint32_t>(&code[i]);
      if (!watch_.covers(value)) continue;
      if (patches_.has(value)) out.raw_hits.push_back({base + i, value});
      if (!is_round(value) && !watch_.is_entry(value) && is_compared(base + i)) {
        const bool is_own =
            program_.function_containing(base + i) == program_.function_containing(value);
        out.references.push_back({value, is_own ? Kind::Address : Kind::Landmark});
      }
    }
  }

  // Whether the immediate at `address` is compared with a 64-bit value, at once or from a register.
  bool is_compared(uint64_t address) const {
    constexpr size_t kLookBack = 7;
    const Bytes before = binary_.bytes_from(address - kLookBack);
    if (before.size() < kLookBack) return false;
    const auto back = [&](size_t distance) { return before[kLookBack - distance]; };
    const auto compares = [&](size_t distance, uint8_t mode) {
      return is_wide_prefix(back(distance)) && back(distance - 1) == 0x81 &&
             (back(distance - 2) & 0xf8) == (mode << 6 | 0x38);
    };
    if (compares(3, 3) || compares(4, 1) || compares(7, 2)) return true;
    if (back(1) == 0x3d) return is_wide_prefix(back(2));
    const bool moves = (back(1) & 0xf8) == 0xb8;
    return moves && first_use(binary_, address - (back(2) == 0x41 ? 2 : 1)) == Use::Compared;
  }

  void scan_instruction(const isa::Instruction& instruction, Findings& out) const {
    if (!instruction.is_relative || !watch_.covers(instruction.target())) return;
    const bool is_direct = instruction.is_direct_jump() || instruction.flow == isa::Flow::Call ||
                           instruction.role == isa::Role::Immovable;
    const Kind kind = is_direct                                     ? Kind::Target
                      : instruction.role == isa::Role::TakesAddress ? Kind::Address
                                                                    : Kind::Access;
    if (kind == Kind::Access || watch_.wants(instruction.target())) {
      out.references.push_back({instruction.target(), kind});
    }
  }

  void scan_graph(const cfg::Graph& graph, Findings& out) const {
    const auto is_own = [&](uint64_t address) {
      return std::ranges::any_of(graph.regions, [&](cfg::FunctionId region) {
        return program_[region].range().contains(address);
      });
    };
    for (const isa::Instruction& instruction : graph.instructions) {
      if (instruction.is_relative) {
        if (instruction.is_direct_jump() && is_own(instruction.target())) continue;
        scan_instruction(instruction, out);
      } else if (has_absolute_addresses_ && instruction.length > kLongestImmediate) {
        // A label as a value. Only when it is stored as 64 bits is it unlikely to be a number.
        const Bytes bytes = binary_.bytes_from(instruction.address).first(instruction.length);
        const uint32_t value = load<uint32_t>(bytes.last(4).data());
        if (!is_own(value) || !watch_.wants(value)) continue;
        const bool is_stored = is_wide_prefix(bytes[0]) && bytes[1] == 0xc7 && !is_round(value);
        out.references.push_back({value, is_stored ? Kind::Address : Kind::Target});
      }
    }
    for (const cfg::JumpTable& table : graph.tables) {
      for (const uint64_t target : table.targets) {
        if (!is_own(target) && watch_.wants(target)) out.references.push_back({target});
      }
    }
    for (const cfg::FunctionId region : graph.regions) {
      const AddressRange body = program_[region].range();
      scan_short_branches({body.begin - std::min(body.begin, kShortReach), body.begin}, out);
      scan_short_branches({body.end, body.end + kShortReach + kLongestPatch}, out);
    }
  }

  void scan_short_branches(AddressRange range, Findings& out) const {
    while (range.begin < range.end && binary_.bytes_from(range.begin).empty()) ++range.begin;
    const Bytes code = binary_.bytes_from(range.begin);
    for (size_t i = 0; i < range.size() && i + 1 < code.size(); ++i) {
      if (!could_be_short_branch(code[i]) || watch_.is_decoded(range.begin + i)) continue;
      const uint64_t target = range.begin + i + 2 + static_cast<int8_t>(code[i + 1]);
      if (watch_.wants(target)) out.raw_hits.push_back({range.begin + i, target});
    }
  }

  void confirm_raw_hits() {
    std::vector<RawHit> hits = std::move(all_.raw_hits);
    std::ranges::sort(hits, {}, &RawHit::source);
    std::vector<std::span<const RawHit>> by_function;
    for (auto hit = hits.begin(); hit != hits.end();) {
      const std::optional<cfg::FunctionId> id = program_.function_containing(hit->source);
      const uint64_t end = id ? program_[*id].range().end : hit->source + 1;
      const auto next = std::ranges::lower_bound(hit, hits.end(), end, {}, &RawHit::source);
      by_function.emplace_back(hit, next);
      hit = next;
    }
    gather(by_function.size(), [&](size_t i, Findings& out) { confirm(by_function[i], out); });
    for (const elf::Section& section : binary_.sections()) {
      if (section.is_code()) binary_.file().release(binary_.contents(section));
    }
  }

  // The hits are all in one function. Any that decoding does not rule out stands.
  void confirm(std::span<const RawHit> hits, Findings& out) const {
    const std::optional<cfg::FunctionId> id = program_.function_containing(hits.front().source);
    const uint64_t start = id ? program_[*id].address : UINT64_MAX;
    const Bytes code = binary_.bytes_from(start);
    uint64_t address = start;
    isa::Instruction current;
    for (const RawHit& hit : hits) {
      while (address <= hit.source) {
        const auto next = isa::x86::decode(code.subspan(address - start), address);
        current = next.value_or(isa::Instruction{});
        address = next ? next->end() : UINT64_MAX;
      }
      if (current.length != 0 && !watch_.is_decoded(hit.source)) scan_instruction(current, out);
      const bool is_certain = current.length != 0 && !program_[*id].is_guessed;
      if (holds_absolute(current, hit)) {
        out.references.push_back(
            {hit.target, reads_at(current, hit) ? Kind::Access : Kind::Target});
      } else if (!is_certain && watch_.wants(hit.target)) {
        out.references.push_back({hit.target});
      }
    }
  }

  // An absolute address is an immediate or a displacement, which lies within the instruction.
  bool holds_absolute(const isa::Instruction& instruction, RawHit hit) const {
    return has_absolute_addresses_ && hit.source > instruction.address &&
           hit.source + 4 <= instruction.end() &&
           !(instruction.is_relative && instruction.is_branch()) &&
           load<uint32_t>(binary_.bytes_from(hit.source).data()) == hit.target;
  }

  bool reads_at(const isa::Instruction& instruction, RawHit hit) const {
    const auto effects = isa::x86::effects_of(instruction, binary_.bytes_from(instruction.address));
    const isa::x86::Place& operand = effects.first.is_memory() ? effects.first : effects.second;
    return operand.is_memory() && effects.verb != isa::x86::Verb::LoadAddress &&
           static_cast<uint64_t>(operand.memory.displacement) == hit.target;
  }

  const Watch& watch_;
  const cfg::Program& program_;
  const elf::Binary& binary_;
  bool has_absolute_addresses_;
  AddressSet reach_;    // a little wider than what is watched
  AddressSet patches_;  // only where code can hold absolute addresses
  Findings all_;
};

}  // namespace

CodeFindings scan_code(const Watch& watch) { return CodeScanner(watch).run(); }

}  // namespace temper::rewrite
