#pragma once

#include <span>
#include <string>
#include <vector>

#include "cfg/program.h"
#include "dwarf/debug_info.h"
#include "profile/counted_function.h"
#include "source/compiler.h"
#include "source/model.h"

namespace temper::source {

// The target of indirect calls that left the binary, at a site that has other targets too.
constexpr std::string_view kOutsideTarget = "<outside>";

struct Conversion {
  // Has an entry for each function of the binary, under its original name: merge_copies() sums the
  // clones. Its names last as long as the Program and the DebugInfo.
  Profile profile;
  std::vector<std::string> warnings;
};

// The compiler that made most of the code that ran.
Compiler main_compiler(const dwarf::DebugInfo& debug,
                       std::span<const profile::CountedFunction> functions);

struct LineOptions {
  // Who will read the profile. Positions that would mislead GCC are left out for it, and their
  // direct calls with them.
  Compiler reader;
  bool is_flow_sensitive = false;
};

// Counts by source line. Fails if no code that ran has a line.
Conversion convert_to_lines(const cfg::Program& program, const dwarf::DebugInfo& debug,
                            std::span<const profile::CountedFunction> functions,
                            const LineOptions& options);

// Counts by probe. `holder` is the binary or its debug file, whichever has_probes().
Conversion convert_to_probes(const cfg::Program& program, const elf::Binary& holder,
                             std::span<const profile::CountedFunction> functions);

// Whether Clang built the binary with -fpseudo-probe-for-profiling.
bool has_probes(const elf::Binary& binary);
// Whether it did with -mllvm -enable-fs-discriminator. Only a symbol says so.
bool has_flow_sensitive_discriminators(const elf::Binary& binary);

}  // namespace temper::source
