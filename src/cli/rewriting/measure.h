#pragma once

#include "cli/console.h"
#include "elf/binary.h"
#include "record/timed_runs.h"

namespace temper::cli {

// Times the command with `original` and with the file `optimized` by turns, and prints the speedup.
void measure_speedup(const record::TimedRuns& runs, const elf::Binary& original,
                     const std::string& optimized, Console& console);

}  // namespace temper::cli
