#pragma once

#include <vector>

#include "profile/counted_function.h"

namespace temper::report {

// What a viewer should charge to each address of `function`, in its blocks' order: the plain
// samples there if the profile has nothing better, else how often the instruction ran.
std::vector<profile::SampleCount> costs_of(const cfg::Program& program,
                                           const profile::BinaryCounts& counts,
                                           const profile::CountedFunction& function);

}  // namespace temper::report
