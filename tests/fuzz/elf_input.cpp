#include "elf_input.h"

#include <algorithm>
#include <random>

#include "harness.h"
#include "rewrite/copier.h"
#include "rewrite/elf_writer.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace temper::fuzz {
namespace {

using support::Bytes;

void list_parts(Bytes file, Parts wanted, std::vector<Bytes>& parts) {
  support::Reader in(file, "input");
  const auto header = in.read<Elf64_Ehdr>();
  const auto header_at = [&](size_t index) {
    return in.seek(header.e_shoff + index * sizeof(Elf64_Shdr)).bytes(sizeof(Elf64_Shdr));
  };
  if (wanted == Parts::Others) {
    parts.push_back(file.first(sizeof header));
    parts.push_back(in.seek(header.e_phoff).bytes(header.e_phnum * sizeof(Elf64_Phdr)));
    parts.push_back(in.seek(header.e_shoff).bytes(header.e_shnum * sizeof(Elf64_Shdr)));
  }
  const uint64_t names = support::load<Elf64_Shdr>(header_at(header.e_shstrndx).data()).sh_offset;
  for (size_t index = 1; index < header.e_shnum; ++index) {
    const auto section = support::load<Elf64_Shdr>(header_at(index).data());
    if (section.sh_type == SHT_NOBITS) continue;
    const std::string_view name = in.seek(names + section.sh_name).c_string();
    const bool is_debug = name.find("debug") != name.npos || name.find("probe") != name.npos;
    if (is_debug != (wanted == Parts::Debug)) continue;
    // The richest sections get more turns.
    const bool is_rich = name == ".text" || name == ".eh_frame" || name.starts_with(".debug_info");
    parts.insert(parts.end(), is_rich ? 4 : 1, in.seek(section.sh_offset).bytes(section.sh_size));
  }
}

}  // namespace

void mutate_elf(std::span<uint8_t> input, Parts parts, unsigned seed) {
  std::vector<Bytes> found;
  for (const Bytes file : split_files(input)) attempt([&] { list_parts(file, parts, found); });
  if (found.empty()) found.emplace_back(input);
  std::minstd_rand random(seed);
  const Bytes chosen = found[random() % found.size()];
  if (chosen.empty()) return;
  const size_t start = random() % chosen.size();
  const size_t size = std::min<size_t>(chosen.size() - start, 1 << random() % 7);
  LLVMFuzzerMutate(&input[chosen.data() - input.data() + start], size, size);
}

std::vector<profile::CountedFunction> count_everything(const cfg::Program& program) {
  profile::BinaryCounts counts;
  for (const profile::CountedFunction& function : rewrite::all_functions(program)) {
    for (const auto& block : function.graph.blocks) {
      const uint64_t count = block.address % 5 * 100;
      if (count != 0) counts.samples.push_back({block.address, count, count});
    }
  }
  profile::normalize(counts);
  return profile::count_functions(program, counts);
}

rewrite::Choices everything() {
  return {[](cfg::FunctionId) { return true; }, passes::default_passes()};
}

void write_output(const cfg::Program& program, const rewrite::Result& result) {
  if (result.additions.code.empty()) return;
  support::OutputFile output("out");
  if (!program.debug_file()) {
    rewrite::write_elf(program.binary(), result.additions, output, nullptr);
    return;
  }
  support::OutputFile debug_output("out.debug");
  const rewrite::SeparateDebugInfo separate{*program.debug_file(), debug_output, "out.debug"};
  rewrite::write_elf(program.binary(), result.additions, output, &separate);
}

}  // namespace temper::fuzz
