// The table does not record how long its action and type lists are. They end where the last
// record that some call site reaches does, so reading one means following every chain of actions.

#include "unwind/exception_table.h"

#include <algorithm>

#include "support/error.h"
#include "unwind/pointer.h"

namespace temper::unwind {
namespace {

using support::Reader;

struct Extents {
  size_t actions_end = 0;
  size_t specifications_end = 0;
  uint64_t type_count = 0;
};

std::vector<CallSite> read_call_sites(Reader in, uint8_t encoding, const Fde& fde,
                                      uint64_t pad_base) {
  std::vector<CallSite> sites;
  uint64_t previous_end = fde.code.begin;
  while (!in.at_end()) {
    const uint64_t begin = fde.code.begin + read_number(in, encoding);
    const uint64_t end = begin + read_number(in, encoding);
    const uint64_t pad = read_number(in, encoding);
    if (begin < previous_end || end < begin || end > fde.code.end) in.fail_damaged("out of order");
    sites.push_back({{begin, end}, pad == 0 ? 0 : pad_base + pad, in.uleb()});
    previous_end = end;
  }
  return sites;
}

Extents follow_actions(Reader in, size_t actions_begin, size_t types_end,
                       const std::vector<CallSite>& sites) {
  Extents extents{.actions_end = actions_begin, .specifications_end = types_end};
  std::vector<bool> seen;
  for (const CallSite& site : sites) {
    if (site.action == 0) continue;
    for (uint64_t record = site.action - 1;;) {
      if (record > in.seek(actions_begin).remaining()) in.fail_damaged("action out of range");
      if (record >= seen.size()) seen.resize(record + 1);
      if (seen[record]) break;
      seen[record] = true;
      const int64_t filter = in.seek(actions_begin + record).sleb();
      const uint64_t link_field = in.offset() - actions_begin;
      const int64_t link = in.sleb();
      extents.actions_end = std::max(extents.actions_end, in.offset());
      if (filter > 0) extents.type_count = std::max<uint64_t>(extents.type_count, filter);
      // rustc marks a filter by its sign alone, with no list of types behind it.
      if (filter < 0 && types_end != 0) {
        in.seek(types_end).skip(~static_cast<uint64_t>(filter));
        while (const uint64_t type = in.uleb()) {
          extents.type_count = std::max(extents.type_count, type);
        }
        extents.specifications_end = std::max(extents.specifications_end, in.offset());
      }
      if (link == 0) break;
      record = link_field + link;
    }
  }
  return extents;
}

ExceptionTable parse(const elf::Binary& binary, const Fde& fde) {
  Reader in = binary.reader(binary.bytes_from(fde.lsda));
  const auto checked = [&](uint8_t encoding) {
    // An absolute pointer in a position-independent file has a relocation, which would stay behind.
    const bool movable = is_self_relative(encoding) || !binary.is_position_independent();
    if (encoding != DW_EH_PE_omit && !(is_supported(encoding) && movable)) in.fail_damaged("form");
    return encoding;
  };
  const uint8_t pad_encoding = checked(in.u8());
  const uint64_t pad_base =
      pad_encoding == DW_EH_PE_omit ? fde.code.begin : read_pointer(in, pad_encoding, fde.lsda);

  ExceptionTable table{.type_encoding = checked(in.u8())};
  size_t types_end = 0;
  if (table.type_encoding != DW_EH_PE_omit) {
    types_end = in.uleb();
    types_end += in.offset();
  }
  const uint8_t site_encoding = in.u8();
  table.call_sites = read_call_sites(in.take(in.uleb()), site_encoding, fde, pad_base);

  const size_t actions_begin = in.offset();
  const Extents extents = follow_actions(in, actions_begin, types_end, table.call_sites);
  table.actions = in.bytes(extents.actions_end - actions_begin);
  if (types_end == 0) return table;
  for (uint64_t filter = 1; filter <= extents.type_count; ++filter) {
    in.seek(types_end - filter * size_of(table.type_encoding));
    table.types.push_back(read_pointer(in, table.type_encoding, fde.lsda));
  }
  table.specifications = in.seek(types_end).bytes(extents.specifications_end - types_end);
  return table;
}

}  // namespace

const CallSite* ExceptionTable::site_at(uint64_t address) const {
  const auto site = std::ranges::upper_bound(call_sites, address, {},
                                             [](const CallSite& each) { return each.code.end; });
  return site != call_sites.end() && site->code.contains(address) ? &*site : nullptr;
}

std::optional<ExceptionTable> read_exception_table(const elf::Binary& binary, const Fde& fde) {
  try {
    return parse(binary, fde);
  } catch (const support::Error&) {
    return std::nullopt;
  }
}

void write_exception_table(support::Writer& out, uint64_t base, const ExceptionTable& original,
                           std::span<const CallSite> call_sites, uint64_t code_begin) {
  // The format lets a table name a lower base for its landing pads, but Rust's older runtimes
  // misread that field. Signed offsets do the same job.
  const bool is_signed = std::ranges::any_of(call_sites, [&](const CallSite& site) {
    return site.landing_pad != 0 && site.landing_pad < code_begin;
  });
  support::Writer sites;
  const auto write_offset = [&](uint64_t offset) {
    is_signed ? sites.u32(offset) : sites.uleb(offset);
  };
  for (const CallSite& site : call_sites) {
    write_offset(site.code.begin - code_begin);
    write_offset(site.code.size());
    write_offset(site.landing_pad == 0 ? 0 : site.landing_pad - code_begin);
    sites.uleb(site.action);
  }
  support::Writer middle;
  middle.u8(is_signed ? DW_EH_PE_sdata4 : DW_EH_PE_uleb128);
  middle.uleb(sites.size());
  middle.bytes(sites.view());
  middle.bytes(original.actions);

  out.u8(DW_EH_PE_omit);
  out.u8(original.type_encoding);
  if (original.type_encoding != DW_EH_PE_omit) {
    out.uleb(middle.size() + original.types.size() * size_of(original.type_encoding));
  }
  out.bytes(middle.view());
  for (auto type = original.types.rbegin(); type != original.types.rend(); ++type) {
    write_pointer(out, original.type_encoding, base, *type);
  }
  out.bytes(original.specifications);
}

}  // namespace temper::unwind
