#include "profile/exact/counter_map.h"

#include "runtime/layout.h"
#include "support/error.h"
#include "support/reader.h"
#include "support/writer.h"

namespace temper::profile {

std::vector<uint8_t> write_counter_map(const CounterMap& map) {
  support::Writer out;
  size_t size = 0;
  for (const MappedFunction& function : map.functions) size += function.flow_map.size() + 8;
  out.reserve(size + map.partial.size() * 16);

  out.bytes(support::as_bytes(runtime::kMapMagic));
  out.c_string(map.build_id);
  out.c_string(map.path);
  out.uleb(map.segments.size());
  for (const Elf64_Phdr& segment : map.segments) out.write(segment);
  out.uleb(map.code_begin);
  out.uleb(map.partial.size());
  for (const support::AddressRange range : map.partial) {
    out.uleb(range.begin);
    out.uleb(range.size());
  }
  out.uleb(map.functions.size());
  for (const MappedFunction& function : map.functions) {
    out.uleb(function.slot_count);
    out.uleb(function.flow_map.size());
    out.bytes(function.flow_map);
  }
  return out.release();
}

CounterMap read_counter_map(support::Bytes bytes, std::string_view source) {
  support::Reader in(bytes, source);
  if (support::as_text(in.bytes(runtime::kMagicSize)) != runtime::kMapMagic) {
    in.fail_damaged("it is not a counter map");
  }
  CounterMap map{std::string(in.c_string()), std::string(in.c_string())};
  map.segments.resize(in.checked_count(in.uleb(), sizeof(Elf64_Phdr)));
  for (Elf64_Phdr& segment : map.segments) segment = in.read<Elf64_Phdr>();
  map.code_begin = in.uleb();
  map.partial.resize(in.checked_count(in.uleb(), 2));
  for (support::AddressRange& range : map.partial) {
    range.begin = in.uleb();
    range.end = range.begin + in.uleb();
  }
  map.functions.resize(in.checked_count(in.uleb(), 2));
  for (MappedFunction& function : map.functions) {
    function.slot_count = in.uleb();
    function.flow_map = in.bytes(in.uleb());
  }
  return map;
}

}  // namespace temper::profile
