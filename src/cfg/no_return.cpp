#include "cfg/no_return.h"

#include <algorithm>
#include <array>

#include "isa/decode.h"

namespace temper::cfg {

bool is_known_not_to_return(std::string_view name) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"abort",
                                       "exit",
                                       "_exit",
                                       "_Exit",
                                       "quick_exit",
                                       "pthread_exit",
                                       "err",
                                       "errx",
                                       "verr",
                                       "verrx",
                                       "longjmp",
                                       "_longjmp",
                                       "siglongjmp",
                                       "__longjmp_chk",
                                       "__assert_fail",
                                       "__stack_chk_fail",
                                       "__chk_fail",
                                       "__libc_start_main",
                                       "_Unwind_Resume",
                                       "__cxa_throw",
                                       "__cxa_rethrow",
                                       "__cxa_bad_cast",
                                       "__cxa_bad_typeid",
                                       "__cxa_call_unexpected",
                                       "__cxa_throw_bad_array_new_length",
                                       "_ZSt9terminatev"});
  const bool is_throw_helper = name.starts_with("_ZSt") && name.find("__throw_") == 6;
  return is_throw_helper || std::ranges::find(kNames, name) != kNames.end();
}

bool has_way_out(const Program& program, const Function& function) {
  const support::Bytes code = program.binary().bytes_from(function.address);
  bool runs_off_the_end = true;
  for (uint64_t offset = 0; offset < function.size;) {
    if (offset >= code.size()) return true;
    const auto next = isa::decode(program.arch(), code.subspan(offset), function.address + offset);
    if (!next || next->flow == isa::Flow::Return || next->flow == isa::Flow::IndirectJump) {
      return true;
    }
    if (next->is_direct_jump() && !function.range().contains(next->target())) return true;
    if (next->role != isa::Role::Padding) {
      runs_off_the_end = next->may_continue() && !next->is_call();
    }
    offset += next->length;
  }
  return runs_off_the_end || function.is_guessed;
}

}  // namespace temper::cfg
