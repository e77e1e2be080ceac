// The path from an ELF file to a rewritten one: symbols, relocations, code, jump tables, unwind
// and exception tables, probes, and what a rewritten file says of its original.

#include "elf/origin_map.h"
#include "elf_input.h"
#include "harness.h"
#include "rewrite/instrument.h"
#include "rewrite/optimize.h"
#include "rewrite/original.h"
#include "rewrite/refusals.h"

namespace temper::fuzz {
namespace {

// The last byte of the ELF identification, which is padding, chooses the job.
rewrite::Result rewrite_somehow(const cfg::Program& program) {
  support::Progress progress;
  passes::Observer nobody;
  const uint8_t choice = program.binary().header().e_ident[EI_NIDENT - 1];
  if (choice % 3 == 0) return rewrite::stress(program, {choice, true}, everything(), progress);
  if (choice % 3 == 1) {
    return rewrite::instrument(program, {"/counts", choice > 1}, everything().functions, progress);
  }
  return rewrite::optimize(program, count_everything(program), profile::Evidence::Exact,
                           everything(), nobody, progress);
}

}  // namespace

void try_input(support::Bytes input) {
  write_file("app", input);
  const elf::Binary binary = elf::Binary::open("app");
  elf::read_origin_map(binary);
  const cfg::Program program = rewrite::open_original(binary, {});
  for (const cfg::FunctionId id : program.functions().ids()) program.name(id);
  // AArch64 is only analysed.
  if (program.binary().header().e_machine != EM_X86_64) count_everything(program);
  rewrite::refuse_unsupported(program.binary());
  write_output(program, rewrite_somehow(program));
}

}  // namespace temper::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t /*max_size*/,
                                          unsigned seed) {
  temper::fuzz::mutate_elf({data, size}, temper::fuzz::Parts::Others, seed);
  return size;
}
