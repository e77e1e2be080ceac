#include "rewrite/link.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "rewrite/pieces.h"
#include "support/error.h"
#include "support/parallel.h"
#include "unwind/frame_writer.h"

namespace temper::rewrite {
namespace {

using passes::Link;
using support::align_up;

constexpr uint64_t kCodeAlignment = 64;
constexpr uint64_t kDataAlignment = 8;

struct Placement {
  std::vector<uint64_t> parts;
  std::vector<uint64_t> tables;

  uint64_t address_of(Label label) const {
    return label.part == Label::kOriginal ? label.offset : parts[label.part] + label.offset;
  }
};

class Linker {
 public:
  Linker(const cfg::Program& program, std::vector<Copy> copies, const Runtime& runtime)
      : program_(program),
        runtime_(runtime),
        copies_(std::move(copies)),
        placements_(copies_.size()) {}

  Additions run() && {
    for (size_t i = 0; i < copies_.size(); ++i)
      placements_[i].parts.resize(copies_[i].parts.size());
    const uint64_t first_free = first_free_address(program_.binary());
    out_.zeroed = {first_free, align_up(first_free + runtime_.data_size, kPageSize)};
    uint64_t address = place_code(".text.hot.temper", true, out_.zeroed.end);
    address = place_code(".text.cold.temper", false, address);
    for (size_t i = 0; i < copies_.size(); ++i) {
      entries_[program_[copies_[i].function].address] =
          placements_[i].parts.front() + copies_[i].direct_entry;
      if (!copies_[i].pointers.empty()) {
        moved_[program_[copies_[i].function].address] = placements_[i].parts.front();
      }
    }
    address = add_tables(runtime_.build ? add_runtime(address) : align_up(address, kPageSize));
    add_unwind_tables(address);
    support::parallel_for(copies_.size(), [&](size_t i) { fill_code(copies_[i], placements_[i]); });
    uint32_t inlined_calls = 0;
    for (size_t i = 0; i < copies_.size(); ++i) {
      add_patches(copies_[i], placements_[i]);
      list_pieces(program_, copies_[i], placements_[i].parts, inlined_calls, out_.copies);
      inlined_calls += copies_[i].guests.size();
    }
    return std::move(out_);
  }

 private:
  uint64_t place_code(std::string_view name, bool hot, uint64_t begin) {
    begin = align_up(begin, kCodeAlignment);
    uint64_t address = begin;
    for (size_t i = 0; i < copies_.size(); ++i) {
      for (size_t index = 0; index < copies_[i].parts.size(); ++index) {
        const CodePart& part = copies_[i].parts[index];
        if (part.is_hot != hot) continue;
        placements_[i].parts[index] = align_up(address, part.alignment);
        address = placements_[i].parts[index] + part.code.size();
      }
    }
    if (address == begin) return begin;
    out_.code.push_back(
        {name, begin, kCodeAlignment, std::vector(address - begin, isa::x86::kTrapByte)});
    if (hot) out_.hot_code = {begin, address};
    return address;
  }

  uint64_t add_constants(std::string_view name, uint64_t address, std::vector<uint8_t> bytes) {
    const uint64_t end = align_up(address + bytes.size(), kDataAlignment);
    if (!bytes.empty()) out_.constants.push_back({name, address, kDataAlignment, std::move(bytes)});
    return end;
  }

  // Returns where further constants can go.
  uint64_t add_runtime(uint64_t copies_end) {
    runtime_address_ = align_up(copies_end, kCodeAlignment);
    Runtime::Addresses addresses{
        .data = out_.zeroed.begin,
        .code = runtime_address_,
        .copies = {out_.zeroed.end, copies_end},
        .constants = align_up(runtime_address_ + runtime_.code_size, kPageSize)};
    for (size_t i = 0; i < copies_.size(); ++i) {
      for (size_t index = 0; index < copies_[i].parts.size(); ++index) {
        for (const uint32_t offset : copies_[i].parts[index].lockable_offsets) {
          addresses.lockable.push_back(placements_[i].parts[index] + offset -
                                       addresses.copies.begin);
        }
      }
    }
    std::ranges::stable_sort(addresses.lockable);
    auto [code, constants] = runtime_.build(addresses);
    out_.code.push_back({".runtime.temper", runtime_address_, kCodeAlignment, std::move(code)});
    return add_constants(".counters.temper", addresses.constants, std::move(constants));
  }

  int32_t checked_distance(uint64_t from, uint64_t to) const {
    if (!std::in_range<int32_t>(static_cast<int64_t>(to - from))) {
      support::fail(
          "{}: too large: the copies would lie over 2 GiB from what they refer to; build "
          "it with smaller static data",
          program_.binary().path());
    }
    return static_cast<int32_t>(to - from);
  }

  uint64_t add_tables(uint64_t begin) {
    support::Writer out;
    for (size_t i = 0; i < copies_.size(); ++i) {
      for (const CopiedTable& table : copies_[i].tables) {
        out.align(table.entry_size);
        placements_[i].tables.push_back(begin + out.size());
        for (const Label entry : table.entries) {
          const uint64_t target = placements_[i].address_of(entry);
          table.entry_size == 8 ? out.u64(target - table.anchor)
                                : out.write(checked_distance(table.anchor, target));
        }
      }
    }
    return add_constants(".rodata.temper", begin, out.release());
  }

  void add_unwind_tables(uint64_t begin) {
    support::Writer exceptions;
    std::vector<uint64_t> lsdas;
    for_each_described_part([&](const Copy& copy, const Placement& placement, size_t index) {
      const auto& table = copy.exception_tables[copy.parts[index].region];
      lsdas.push_back(table ? begin + exceptions.size() : 0);
      if (table) write_exceptions(exceptions, begin, *table, copy.parts[index], placement, index);
    });
    if (lsdas.empty()) return;
    const uint64_t frames_begin =
        add_constants(".gcc_except_table.temper", begin, exceptions.release());

    unwind::FrameWriter frames(program_.frames(), frames_begin);
    auto lsda = lsdas.begin();
    for_each_described_part([&](const Copy& copy, const Placement& placement, size_t index) {
      const CodePart& part = copy.parts[index];
      const uint64_t address = placement.parts[index];
      frames.add(*part.cie, {address, address + part.code.size()}, *lsda++,
                 part.frame_instructions);
    });
    program_.binary().file().release(program_.frames().data());
    const uint64_t header_begin = add_constants(".eh_frame", frames_begin, frames.finish());
    const uint64_t end =
        add_constants(".eh_frame_hdr", header_begin, frames.search_table(header_begin));
    checked_distance(program_.functions().front().address, end);
  }

  template <class Visit>
  void for_each_described_part(const Visit& visit) const {
    for (size_t i = 0; i < copies_.size(); ++i) {
      for (size_t index = 0; index < copies_[i].parts.size(); ++index) {
        if (copies_[i].parts[index].cie != nullptr) visit(copies_[i], placements_[i], index);
      }
    }
  }

  static void write_exceptions(support::Writer& out, uint64_t base,
                               const unwind::ExceptionTable& table, const CodePart& part,
                               const Placement& placement, size_t index) {
    const uint64_t begin = placement.parts[index];
    std::vector<unwind::CallSite> sites;
    for (const CopiedCallSite& site : part.call_sites) {
      const uint64_t pad = site.landing_pad ? placement.address_of(*site.landing_pad) : 0;
      sites.push_back({{begin + site.begin, begin + site.end}, pad, site.action});
    }
    unwind::write_exception_table(out, base, table, sites, begin);
  }

  void fill_code(Copy& copy, const Placement& placement) {
    for (size_t index = 0; index < copy.parts.size(); ++index) {
      const CodePart& part = copy.parts[index];
      const uint64_t address = placement.parts[index];
      NewSection& section = out_.code[address < out_.code.front().end() ? 0 : 1];
      uint8_t* code = &section.bytes[address - section.address];
      std::ranges::copy(part.code, code);
      for (const Fixup& fixup : part.fixups) {
        uint8_t* field = code + fixup.offset;
        if (fixup.link == Link::Table) {
          const uint64_t moved = placement.tables[fixup.target] + support::load<int32_t>(field);
          support::store(field, checked_distance(copy.tables[fixup.target].original, moved));
        } else {
          const uint64_t end = address + fixup.offset + fixup.distance_to_end;
          support::store(field, checked_distance(end, target_of(fixup, placement)));
        }
      }
    }
  }

  uint64_t target_of(const Fixup& fixup, const Placement& placement) const {
    if (fixup.link == Link::None) return placement.parts[fixup.part] + fixup.target;
    if (fixup.link == Link::Data) return out_.zeroed.begin + fixup.target;
    if (fixup.link == Link::Runtime) return runtime_address_ + fixup.target;
    if (fixup.link == Link::Original) return fixup.target;
    const auto& places = fixup.link == Link::Callee ? entries_ : moved_;
    const auto found = places.find(fixup.target);
    return found != places.end() ? found->second : fixup.target;
  }

  void add_patches(const Copy& copy, const Placement& placement) {
    for (const support::AddressRange range : copy.trapped) {
      out_.patches.push_back({range.begin, std::vector(range.size(), isa::x86::kTrapByte)});
    }
    for (const uint64_t place : copy.pointers) {
      out_.patches.push_back({place, std::vector<uint8_t>(sizeof(uint64_t))});
      support::store(out_.patches.back().bytes.data(), placement.parts.front());
    }
    if (!copy.patch_site) return;
    support::Writer jump;
    isa::x86::write_jump(jump, false);
    jump.patch(1, checked_distance(*copy.patch_site + jump.size(), placement.parts.front()));
    out_.patches.push_back({*copy.patch_site, jump.release()});
  }

  const cfg::Program& program_;
  const Runtime& runtime_;
  uint64_t runtime_address_ = 0;
  std::vector<Copy> copies_;
  std::vector<Placement> placements_;
  absl::flat_hash_map<uint64_t, uint64_t> entries_;  // of the copies, by the original's
  absl::flat_hash_map<uint64_t, uint64_t> moved_;    // the same, where pointers lead there
  Additions out_;
};

}  // namespace

Additions link(const cfg::Program& program, std::vector<Copy> copies, const Runtime& runtime) {
  return Linker(program, std::move(copies), runtime).run();
}

}  // namespace temper::rewrite
