// Patching a function's entry is safe only if nothing anywhere points inside the patch, and
// decoding a whole large binary to find out takes a second. So the code is scanned raw, as if a
// displacement started at every byte, against a bitmap of the functions in question. That cannot
// miss a reference, and the few functions with a hit are then decoded to rule out the false ones.

#include "rewrite/references.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>

#include "elf/dynamic.h"
#include "isa/decode.h"
#include "support/parallel.h"

namespace temper::rewrite {
namespace {

using support::AddressRange;
using support::load;
using Kind = Reference::Kind;

constexpr uint64_t kChunkSize = 1 << 20;
constexpr uint64_t kShortReach = 130;
constexpr uint64_t kLongestPatch = 9;  // endbr64 and a jump
constexpr uint8_t kLeaOpcode = 0x8d;
constexpr uint32_t kProbeNoteType = 3;

class AddressSet {
 public:
  explicit AddressSet(AddressRange span) : span_(span), words_(span.size() / 64 + 1) {}

  void add(AddressRange range) {
    for (uint64_t bit = range.begin - span_.begin, end = bit + range.size(); bit < end;) {
      const uint64_t count = std::min(64 - bit % 64, end - bit);
      words_[bit / 64] |= (~uint64_t{0} >> (64 - count)) << bit % 64;
      bit += count;
    }
  }
  bool has(uint64_t address) const {
    const uint64_t bit = std::min(address - span_.begin, span_.size());
    return (words_[bit / 64] >> bit % 64 & 1) != 0;
  }

 private:
  AddressRange span_;
  std::vector<uint64_t> words_;
};

// What a byte could be, if a 32-bit displacement follows it.
enum class Lead : uint8_t { Nothing, Branch, RipOperand };

constexpr std::array<Lead, 256> kLeads = [] {
  std::array<Lead, 256> leads{};
  for (unsigned byte = 0x80; byte <= 0x8f; ++byte) leads[byte] = Lead::Branch;  // after 0x0f
  leads[0xe8] = leads[0xe9] = Lead::Branch;
  leads[0xf8] = Lead::Branch;  // xbegin, after 0xc7
  for (unsigned reg = 0; reg < 8; ++reg) leads[reg << 3 | 5] = Lead::RipOperand;
  return leads;
}();

bool could_be_short_branch(uint8_t opcode) {
  return (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0 || opcode == 0xeb;
}

struct Findings {
  struct RawHit {
    uint64_t source;
    uint64_t target;
  };
  std::vector<Reference> references;
  std::vector<RawHit> raw_hits;
  std::vector<uint64_t> data_addresses;  // where a table of offsets could start
};

AddressRange span_of(const cfg::Program& program) {
  if (program.functions().empty()) return {};
  return {program.functions().front().address, program.functions().back().range().end};
}

class Scanner {
 public:
  Scanner(const cfg::Program& program, std::span<const cfg::Graph* const> graphs)
      : program_(program),
        binary_(program.binary()),
        graphs_(graphs),
        bodies_(span_of(program)),
        entries_(span_of(program)),
        patches_(binary_.is_position_independent() ? AddressRange{} : span_of(program)) {
    for (const cfg::Graph* graph : graphs) {
      for (const cfg::FunctionId region : graph->regions) bodies_.add(program[region].range());
      const AddressRange body = program[graph->function].range();
      entries_.add({body.begin, body.begin + 1});
      if (binary_.is_position_independent()) continue;
      patches_.add({body.begin + 1, std::min(body.end, body.begin + kLongestPatch)});
    }
  }

  std::vector<Reference> run() {
    std::vector<AddressRange> chunks;
    for (const elf::Section& section : binary_.sections()) {
      const uint64_t end = section.sh_addr + binary_.contents(section).size();
      for (uint64_t at = section.sh_addr; section.is_code() && at < end; at += kChunkSize) {
        chunks.push_back({at, std::min(end, at + kChunkSize)});
      }
    }
    gather(chunks.size(), [&](size_t i, Findings& out) { scan_raw(chunks[i], out); });
    gather(graphs_.size(), [&](size_t i, Findings& out) { scan_graph(*graphs_[i], out); });
    confirm_raw_hits();
    scan_offset_tables();
    scan_data();
    scan_symbols_and_probes();
    return std::move(all_.references);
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

  bool is_interior(uint64_t address) const {
    return bodies_.has(address) && !entries_.has(address);
  }

  void note(uint64_t target, Kind kind) {
    if (kind == Kind::Hook ? bodies_.has(target) : is_interior(target)) {
      all_.references.push_back({target, kind});
    }
  }

  void scan_raw(AddressRange chunk, Findings& out) const {
    const support::Bytes code = binary_.bytes_from(chunk.begin);
    const size_t size =
        std::min<size_t>(chunk.size(), code.size() - std::min<size_t>(code.size(), 4));
    for (size_t i = 0; i < size; ++i) {
      const uint64_t target = chunk.begin + i + 5 + load<int32_t>(&code[i + 1]);
      const Lead lead = kLeads[code[i]];
      // Written without branches, as either test alone is too often true to predict.
      if ((static_cast<int>(lead != Lead::Nothing) & static_cast<int>(bodies_.has(target))) == 0)
        continue;
      const uint8_t before = i == 0 ? 0 : code[i - 1];
      if (bodies_.has(chunk.begin + i)) continue;
      if (lead == Lead::Branch && code[i] < 0xe8 && i != 0 && before != 0x0f) continue;
      if (entries_.has(target) && (lead == Lead::Branch || before == kLeaOpcode)) continue;
      out.raw_hits.push_back({chunk.begin + i, target});
    }
    for (const uint8_t* lea = code.data(); size != 0; ++lea) {
      lea = static_cast<const uint8_t*>(std::memchr(lea, kLeaOpcode, code.data() + size - lea));
      const size_t i = lea - code.data();
      if (lea == nullptr || i + 6 > code.size()) break;
      if (kLeads[lea[1]] != Lead::RipOperand) continue;
      out.data_addresses.push_back(chunk.begin + i + 6 + load<int32_t>(lea + 2));
    }
    if (!binary_.is_position_independent()) {
      for (size_t i = 0; i < size; ++i) {
        const uint32_t immediate = load<uint32_t>(&code[i]);
        if (patches_.has(immediate)) out.raw_hits.push_back({chunk.begin + i, immediate});
      }
    }
    binary_.file().release(code.first(size));
  }

  void scan_instruction(const isa::Instruction& instruction, Findings& out) const {
    if (!instruction.is_relative || !bodies_.has(instruction.target())) return;
    const bool is_direct = instruction.is_direct_jump() || instruction.flow == isa::Flow::Call ||
                           instruction.role == isa::Role::Immovable;
    const Kind kind = is_direct                                     ? Kind::Target
                      : instruction.role == isa::Role::TakesAddress ? Kind::Address
                                                                    : Kind::Access;
    if (kind == Kind::Access || !entries_.has(instruction.target())) {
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
      if (!instruction.is_relative) continue;
      if (!instruction.is_direct_jump() || !is_own(instruction.target()))
        scan_instruction(instruction, out);
    }
    for (const cfg::JumpTable& table : graph.tables) {
      for (const uint64_t target : table.targets) {
        if (!is_own(target) && is_interior(target))
          out.references.push_back({target, Kind::Target});
      }
    }
    for (const cfg::FunctionId region : graph.regions) {
      const AddressRange body = program_[region].range();
      scan_short_branches({body.begin - std::min(body.begin, kShortReach), body.begin}, out);
      scan_short_branches({body.end, body.end + kShortReach}, out);
    }
  }

  void scan_short_branches(AddressRange range, Findings& out) const {
    while (range.begin < range.end && binary_.bytes_from(range.begin).empty()) ++range.begin;
    const support::Bytes code = binary_.bytes_from(range.begin);
    for (size_t i = 0; i < range.size() && i + 1 < code.size(); ++i) {
      if (!could_be_short_branch(code[i]) || bodies_.has(range.begin + i)) continue;
      const uint64_t target = range.begin + i + 2 + static_cast<int8_t>(code[i + 1]);
      if (is_interior(target)) out.raw_hits.push_back({range.begin + i, target});
    }
  }

  void confirm_raw_hits() {
    std::vector<Findings::RawHit> hits = std::move(all_.raw_hits);
    std::ranges::sort(hits, {}, &Findings::RawHit::source);
    std::vector<std::span<const Findings::RawHit>> by_function;
    for (auto hit = hits.begin(); hit != hits.end();) {
      const std::optional<cfg::FunctionId> id = program_.function_containing(hit->source);
      const uint64_t end = id ? program_[*id].range().end : hit->source + 1;
      const auto next =
          std::ranges::lower_bound(hit, hits.end(), end, {}, &Findings::RawHit::source);
      by_function.emplace_back(hit, next);
      hit = next;
    }
    gather(by_function.size(), [&](size_t i, Findings& out) { confirm(by_function[i], out); });
    for (const elf::Section& section : binary_.sections()) {
      if (section.is_code()) binary_.file().release(binary_.contents(section));
    }
  }

  // The hits are all in one function. Any that decoding does not rule out stands.
  void confirm(std::span<const Findings::RawHit> hits, Findings& out) const {
    const std::optional<cfg::FunctionId> id = program_.function_containing(hits.front().source);
    uint64_t address = id ? program_[*id].address : UINT64_MAX;
    const support::Bytes code = binary_.bytes_from(address);
    const uint64_t start = address;
    isa::Instruction current;
    for (const Findings::RawHit& hit : hits) {
      while (address <= hit.source) {
        const auto next = isa::decode(program_.arch(), code.subspan(address - start), address);
        current = next.value_or(isa::Instruction{});
        address = next ? next->end() : UINT64_MAX;
      }
      const bool is_certain = current.length != 0 && !program_[*id].is_guessed;
      if (current.length != 0 && !bodies_.has(hit.source)) scan_instruction(current, out);
      // An absolute address is an immediate or a displacement, which ends the instruction or
      // comes just before an immediate.
      const bool could_be_absolute =
          load<uint32_t>(binary_.bytes_from(hit.source).data()) == hit.target &&
          hit.source > current.address && hit.source + 4 <= current.end() &&
          !(current.is_relative && current.is_branch());
      if (!is_certain || could_be_absolute) out.references.push_back({hit.target, Kind::Target});
    }
  }

  // Jump tables of functions that were not analysed, or whose jumps were not recognised.
  void scan_offset_tables() {
    std::vector<uint64_t>& starts = all_.data_addresses;
    std::ranges::sort(starts);
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
    absl::flat_hash_map<uint64_t, size_t> known_sizes;
    for (const cfg::Graph* graph : graphs_) {
      for (const cfg::JumpTable& table : graph->tables) {
        known_sizes[table.address] =
            table.is_bounded() ? SIZE_MAX / 2 : table.targets.size() * table.entry_size;
      }
    }

    for (size_t i = 0; i < starts.size(); ++i) {
      const auto known = known_sizes.find(starts[i]);
      const support::Bytes table = binary_.bytes_from(starts[i]);
      const uint64_t room = i + 1 < starts.size() ? starts[i + 1] - starts[i] : UINT64_MAX;
      size_t at = known == known_sizes.end() ? 0 : known->second;
      for (; at + 4 <= table.size() && at < room; at += 4) {
        const uint64_t target = starts[i] + load<int32_t>(&table[at]);
        if (!program_.function_containing(target)) break;
        note(target, Kind::Target);
      }
    }
  }

  void scan_data() {
    const auto note_pointer = [&](uint64_t place, uint64_t target) {
      if (!bodies_.has(target)) return;
      const elf::Section* section = binary_.section_at(place);
      note(target, section != nullptr && lists_hooks(*section) ? Kind::Hook : Kind::Address);
    };
    elf::for_each_relocation(binary_, [&](const elf::Relocation& relocation) {
      if (relocation.symbol == 0) note_pointer(relocation.place, relocation.addend);
    });
    for (const elf::Section& section : binary_.sections()) {
      if (!section.is_loaded() || section.is_code() || section.sh_type != SHT_PROGBITS) continue;
      const support::Bytes data = binary_.contents(section);
      if (!is_usual(section)) {
        for (size_t at = 0; at + 4 <= data.size(); at += 4) {
          note(section.sh_addr + at + load<int32_t>(&data[at]), Kind::Address);
        }
      }
      if (binary_.is_position_independent() || is_unwind_data(section)) continue;
      for (size_t at = -section.sh_addr % 8; at + 8 <= data.size(); at += 8) {
        note_pointer(section.sh_addr + at, load<uint64_t>(&data[at]));
      }
    }
  }

  static bool lists_hooks(const elf::Section& section) {
    return section.name == "__patchable_function_entries" || section.name == "__mcount_loc" ||
           section.name == "__rseq_cs";
  }

  static bool is_unwind_data(const elf::Section& section) {
    return section.name.starts_with(".eh_frame") || section.name == ".gcc_except_table" ||
           section.name == ".sframe";
  }

  // Other sections may be a program's own tables of code addresses, relative to each entry.
  static bool is_usual(const elf::Section& section) {
    constexpr auto kUsual = std::to_array<std::string_view>(
        {".rodata", ".lrodata", ".data", ".ldata", ".tdata", ".got", ".interp"});
    return is_unwind_data(section) || std::ranges::any_of(kUsual, [&](std::string_view name) {
             return section.name.starts_with(name);
           });
  }

  void scan_symbols_and_probes() {
    for (const uint32_t table : {SHT_SYMTAB, SHT_DYNSYM}) {
      for (const elf::Symbol& symbol : elf::read_symbols(binary_, table)) {
        const bool is_label =
            symbol.is_defined() && symbol.type != STT_TLS && symbol.section != SHN_ABS;
        if (is_label && !symbol.name.ends_with(".cold")) note(symbol.address, Kind::Target);
      }
    }
    const elf::Section* probes = binary_.find_section(".note.stapsdt");
    if (probes == nullptr) return;
    for (const elf::Note& probe : binary_.notes(*probes)) {
      if (probe.type == kProbeNoteType) note(binary_.reader(probe.data).u64(), Kind::Hook);
    }
  }

  const cfg::Program& program_;
  const elf::Binary& binary_;
  std::span<const cfg::Graph* const> graphs_;
  AddressSet bodies_;
  AddressSet entries_;
  AddressSet patches_;  // only where code can hold absolute addresses
  Findings all_;
};

}  // namespace

References::References(const cfg::Program& program, std::span<const cfg::Graph* const> graphs)
    : sorted_(Scanner(program, graphs).run()) {
  std::ranges::sort(sorted_);
}

std::span<const Reference> References::into(AddressRange range) const {
  return {std::ranges::lower_bound(sorted_, range.begin, {}, &Reference::target),
          std::ranges::lower_bound(sorted_, range.end, {}, &Reference::target)};
}

}  // namespace temper::rewrite
