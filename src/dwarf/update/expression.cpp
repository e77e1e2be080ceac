#include "dwarf/update/expression.h"

#include <dwarf.h>

namespace temper::dwarf {
namespace {

// clang-format off
bool skip_portable_operands(support::Reader& in, uint8_t operation, Encoding encoding) {
  switch (operation) {
    case DW_OP_const1u: case DW_OP_const1s: case DW_OP_pick: case DW_OP_deref_size:
    case DW_OP_xderef_size:
      in.skip(1); return true;
    case DW_OP_const2u: case DW_OP_const2s: case DW_OP_skip: case DW_OP_bra:
      in.skip(2); return true;
    case DW_OP_const4u: case DW_OP_const4s:
      in.skip(4); return true;
    case DW_OP_addr: case DW_OP_const8u: case DW_OP_const8s:
      in.skip(8); return true;
    case DW_OP_constu: case DW_OP_plus_uconst: case DW_OP_regx: case DW_OP_piece: case DW_OP_addrx:
    case DW_OP_constx:
    // The length of an inner expression, whose operations come next.
    case DW_OP_entry_value: case DW_OP_GNU_entry_value:
      in.uleb(); return true;
    case DW_OP_consts: case DW_OP_fbreg:
      in.sleb(); return true;
    case DW_OP_bregx:
      in.uleb(); in.sleb(); return true;
    case DW_OP_bit_piece:
      in.uleb(); in.uleb(); return true;
    case DW_OP_implicit_value:
      in.skip(in.uleb()); return true;
    case DW_OP_call_ref: case DW_OP_GNU_variable_value:
      read_value(in, DW_FORM_ref_addr, encoding); return true;
    case DW_OP_implicit_pointer: case DW_OP_GNU_implicit_pointer:
      read_value(in, DW_FORM_ref_addr, encoding); in.sleb(); return true;
    case DW_OP_convert: case DW_OP_GNU_convert: case DW_OP_reinterpret: case DW_OP_GNU_reinterpret:
      return in.uleb() == 0;  // the generic type
    case DW_OP_deref: case DW_OP_nop: case DW_OP_push_object_address: case DW_OP_form_tls_address:
    case DW_OP_call_frame_cfa: case DW_OP_stack_value: case DW_OP_GNU_push_tls_address:
    case DW_OP_GNU_uninit:
      return true;
    default:
      if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) in.sleb();
      return operation >= DW_OP_dup && operation <= DW_OP_breg31;
  }
}
// clang-format on

}  // namespace

bool is_portable(support::Reader expression, Encoding encoding) {
  while (!expression.at_end()) {
    if (!skip_portable_operands(expression, expression.u8(), encoding)) return false;
  }
  return true;
}

}  // namespace temper::dwarf
