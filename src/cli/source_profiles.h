#pragma once

// What show, merge and diff do with the profiles of GCC and LLVM.

#include <span>
#include <string>

#include "cli/console.h"
#include "profile/compare.h"
#include "source/files.h"

namespace temper::cli {

// Returns `file`, once its warnings are shown.
source::ProfileFile with_warnings(source::ProfileFile file, Console& console);

std::string show_source_profile(const std::string& path, bool wants_json, Console& console);

// Writes the sum in the format of the first input.
void merge_source_profiles(std::span<const std::string> paths, std::span<const double> weights,
                           const std::string& output, Console& console);

profile::Comparison compare_source_profiles(const std::string& before, const std::string& after,
                                            Console& console);

}  // namespace temper::cli
