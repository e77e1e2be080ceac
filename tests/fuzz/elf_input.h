// For the targets whose input is a binary.
#pragma once

#include <span>
#include <vector>

#include "profile/counted_function.h"
#include "rewrite/optimize.h"

namespace temper::fuzz {

enum class Parts : uint8_t { Debug, Others };

// Changes a header or a section of an ELF file in `input`. Nothing moves, since libFuzzer's own
// insertions and deletions would leave every offset wrong.
void mutate_elf(std::span<uint8_t> input, Parts parts, unsigned seed);

// Counts for every function, inferred from made-up samples.
std::vector<profile::CountedFunction> count_everything(const cfg::Program& program);

// Every function, with the usual passes.
rewrite::Choices everything();

// Writes the output and its debug file, and keeps neither.
void write_output(const cfg::Program& program, const rewrite::Result& result);

}  // namespace temper::fuzz
