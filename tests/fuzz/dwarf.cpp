// DWARF and pseudo-probes, as `export` and `groups` read them and as a rewrite updates them.

#include "elf_input.h"
#include "harness.h"
#include "rewrite/optimize.h"
#include "rewrite/original.h"
#include "rewrite/refusals.h"
#include "source/files.h"
#include "source/gcc/shape.h"
#include "source/groups/call_graph.h"
#include "source/llvm/shape.h"

namespace temper::fuzz {
namespace {

using Functions = std::vector<profile::CountedFunction>;

void export_lines(const cfg::Program& program, const dwarf::DebugInfo& debug,
                  const Functions& functions) {
  const source::Compiler maker = source::main_compiler(debug, functions);
  source::Conversion conversion = source::convert_to_lines(program, debug, functions, {maker});
  const bool is_gcc = maker.family == source::Family::Gcc;
  is_gcc ? source::gcc::shape(conversion, maker) : source::llvm::shape(conversion);
  source::write_profile(conversion.profile,
                        is_gcc ? source::Format::Gcc3 : source::Format::LlvmBinary);
}

void export_probes(const cfg::Program& program, const Functions& functions) {
  source::Conversion conversion = source::convert_to_probes(program, program.binary(), functions);
  source::llvm::shape(conversion);
  source::write_profile(conversion.profile, source::Format::LlvmText);
}

void read_debug_info(const cfg::Program& program) {
  const auto debug = dwarf::DebugInfo::require(program.binary(), program.debug_file());
  const Functions functions = count_everything(program);
  if (source::has_probes(program.binary())) attempt([&] { export_probes(program, functions); });
  export_lines(program, debug, functions);
  const source::groups::ModuleTable table = source::groups::find_modules(program, debug, {});
  source::groups::build_call_graph(program, debug, table, functions);
}

}  // namespace

void try_input(support::Bytes input) {
  write_files(input, {"app", "app.debug", "app.dwo", "app.dwp", "shared.debug"});
  const cfg::Program program = rewrite::open_original(elf::Binary::open("app"), {});
  attempt([&] { read_debug_info(program); });
  support::Progress progress;
  rewrite::refuse_unsupported(program.binary());
  write_output(program, rewrite::stress(program, {}, everything(), progress));
}

}  // namespace temper::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t /*max_size*/,
                                          unsigned seed) {
  temper::fuzz::mutate_elf({data, size}, temper::fuzz::Parts::Debug, seed);
  return size;
}
