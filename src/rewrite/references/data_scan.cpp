#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>

#include "elf/dynamic.h"
#include "rewrite/references/scans.h"

namespace temper::rewrite {
namespace {

using support::load;
using Kind = Reference::Kind;

constexpr uint32_t kProbeNoteType = 3;
constexpr uint64_t kClose = 4096;
constexpr uint8_t kNop = 0x90;

bool lists_patchable_sites(const elf::Section& section) {
  return section.name == "__patchable_function_entries" || section.name == "__mcount_loc";
}

bool is_unwind_data(const elf::Section& section) {
  return section.name.starts_with(".eh_frame") || section.name == ".gcc_except_table" ||
         section.name == ".sframe";
}

// Other sections may be a program's own tables of code addresses.
bool is_usual(const elf::Section& section) {
  constexpr auto kUsual = std::to_array<std::string_view>(
      {".rodata", ".lrodata", ".data", ".ldata", ".tdata", ".got", ".interp"});
  return section.sh_type != SHT_PROGBITS || std::ranges::any_of(kUsual, [&](std::string_view name) {
           return section.name.starts_with(name);
         });
}

bool may_hold_pointers(const elf::Section& section) {
  constexpr auto kTypes =
      std::to_array<uint32_t>({SHT_PROGBITS, SHT_INIT_ARRAY, SHT_FINI_ARRAY, SHT_PREINIT_ARRAY});
  return section.is_loaded() && !section.is_code() && !is_unwind_data(section) &&
         std::ranges::find(kTypes, section.sh_type) != kTypes.end();
}

class DataScanner {
 public:
  explicit DataScanner(const Watch& watch)
      : watch_(watch),
        program_(watch.program),
        binary_(program_.binary()),
        dynamic_symbols_(elf::read_symbols(binary_, SHT_DYNSYM)) {}

  std::vector<Reference> run(std::vector<uint64_t> data_addresses) && {
    scan_offset_tables(std::move(data_addresses));
    scan_relocations();
    for (const elf::Section& section : binary_.sections()) {
      if (may_hold_pointers(section)) scan_section(section);
    }
    scan_symbols(elf::read_symbols(binary_, SHT_SYMTAB));
    scan_symbols(dynamic_symbols_);
    scan_start_points();
    scan_probes();
    return std::move(found_);
  }

 private:
  void note(uint64_t target, Kind kind) {
    if (kind == Kind::Hook ? watch_.covers(target) : watch_.wants(target)) {
      found_.push_back({target, kind});
    }
  }

  // Jump tables of functions that were not analysed, or whose jumps were not recognised.
  void scan_offset_tables(std::vector<uint64_t> starts) {
    std::ranges::sort(starts);
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
    absl::flat_hash_map<uint64_t, size_t> known_sizes;
    for (const cfg::Graph* graph : watch_.graphs) {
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
        // Clang points the entries of impossible cases just past the function's end.
        if (!program_.function_containing(target) && !program_.function_containing(target - 1)) {
          break;
        }
        note(target, Kind::Target);
      }
    }
  }

  void scan_relocations() {
    const elf::Section* section = nullptr;
    elf::for_each_relocation(binary_, [&](const elf::Relocation& relocation) {
      uint64_t target = relocation.addend;
      if (relocation.symbol != 0) {
        if (relocation.symbol >= dynamic_symbols_.size()) return;
        if (!dynamic_symbols_[relocation.symbol].is_defined()) return;
        target += dynamic_symbols_[relocation.symbol].address;
      }
      if (section == nullptr || !section->range().contains(relocation.place)) {
        section = binary_.section_at(relocation.place);
      }
      if (section != nullptr) note_pointer(*section, target);
    });
  }

  void scan_section(const elf::Section& section) {
    const support::Bytes data = binary_.contents(section);
    const bool is_absolute = !binary_.is_position_independent();
    const bool is_usual_section = is_usual(section);
    if (!is_usual_section) {
      for (size_t at = 0; at + 4 <= data.size(); at += 4) {
        note(section.sh_addr + at + load<int32_t>(&data[at]), Kind::Landmark);
        if (is_absolute) note(load<uint32_t>(&data[at]), Kind::Landmark);
      }
    }
    for (size_t at = -section.sh_addr % 8; is_absolute && at + 8 <= data.size(); at += 8) {
      const uint64_t word = load<uint64_t>(&data[at]);
      if (!is_usual_section) {
        note_pointer(section, word);
      } else if (watch_.wants(word)) {
        note(word, has_close_neighbour(data, at) ? Kind::Address : Kind::Target);
      }
    }
  }

  // With no relocation to vouch for it, a word that falls in the code is most often a number or a
  // short string. A table of labels has more of them side by side.
  static bool has_close_neighbour(support::Bytes data, size_t at) {
    const uint64_t word = load<uint64_t>(&data[at]);
    const auto is_close = [&](size_t other) {
      if (other > data.size() - 8) return false;
      const uint64_t neighbour = load<uint64_t>(&data[other]);
      return neighbour != word && neighbour - word + kClose <= 2 * kClose;
    };
    return is_close(at - 8) || is_close(at + 8);
  }

  void note_pointer(const elf::Section& section, uint64_t target) {
    if (lists_patchable_sites(section)) return note(past_prefix(target), Kind::Hook);
    if (!watch_.covers(target)) return;
    if (section.name == "__rseq_cs") return note(target, Kind::Hook);
    note(target, is_usual(section) ? Kind::Address : Kind::Landmark);
  }

  // A patchable site may start with nops that lie before its function.
  uint64_t past_prefix(uint64_t site) const {
    const auto& functions = program_.functions();
    const auto next = std::ranges::lower_bound(functions, site, {}, &cfg::Function::address);
    const support::Bytes code = binary_.bytes_from(site);
    const bool is_prefix = next != functions.end() && next->address - site <= code.size() &&
                           std::ranges::all_of(code.first(next->address - site),
                                               [](uint8_t byte) { return byte == kNop; });
    return is_prefix ? next->address : site;
  }

  void scan_symbols(const std::vector<elf::Symbol>& symbols) {
    for (const elf::Symbol& symbol : symbols) {
      const bool is_label =
          symbol.is_defined() && symbol.type != STT_TLS && symbol.section != SHN_ABS;
      if (!is_label || !watch_.wants(symbol.address) || symbol.name.ends_with(".cold")) continue;
      // Other binaries can see this one.
      const bool is_shared = &symbols == &dynamic_symbols_ && !symbol.is_function();
      note(symbol.address, is_shared ? Kind::Landmark : Kind::Target);
    }
  }

  void scan_start_points() {
    note(binary_.header().e_entry, Kind::Target);
    for (const Elf64_Dyn& entry : elf::read_dynamic(binary_)) {
      if (entry.d_tag == DT_INIT || entry.d_tag == DT_FINI) note(entry.d_un.d_ptr, Kind::Target);
    }
  }

  void scan_probes() {
    const elf::Section* probes = binary_.find_section(".note.stapsdt");
    if (probes == nullptr) return;
    for (const elf::Note& probe : binary_.notes(*probes)) {
      if (probe.type == kProbeNoteType) note(binary_.reader(probe.data).u64(), Kind::Target);
    }
  }

  const Watch& watch_;
  const cfg::Program& program_;
  const elf::Binary& binary_;
  std::vector<elf::Symbol> dynamic_symbols_;
  std::vector<Reference> found_;
};

}  // namespace

std::vector<Reference> scan_data(const Watch& watch, std::vector<uint64_t> data_addresses) {
  return DataScanner(watch).run(std::move(data_addresses));
}

}  // namespace temper::rewrite
