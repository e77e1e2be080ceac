#include "dwarf/line_program.h"

namespace temper::dwarf {

LineTable LineTable::of(const Unit& unit) {
  support::Reader section = unit.file().reader(unit.sections().line);
  const Extent extent = read_extent(section.seek(unit.root()[Field::LineTable].number));
  const support::Bytes bytes = section.bytes(extent.length);
  support::Reader whole = unit.file().reader(bytes);
  LineTable table{.encoding = {whole.u16(), extent.offset_size}};
  if (table.encoding.version >= 5) whole.skip(2);
  support::Reader in = whole.take(read_offset(whole, extent.offset_size));
  table.address_step = in.u8();
  if (table.encoding.version >= 4) in.skip(1);
  table.starts_as_statement = in.u8() != 0;
  table.line_base = in.read<int8_t>();
  table.line_range = in.u8();
  table.first_special = in.u8();
  if (table.line_range == 0) in.fail_damaged("a line table has a line range of 0");
  table.operand_counts = in.bytes(table.first_special - 1);
  table.names = in.bytes(in.remaining());
  table.header = bytes.first(whole.offset());
  table.program = bytes.subspan(whole.offset());
  return table;
}

}  // namespace temper::dwarf
