#pragma once

#include <span>
#include <string>
#include <vector>

namespace temper::profile {

// The sum of fdata files, as sorted fdata. Records match by name, so no binary is needed.
std::string sum_fdata(std::span<const std::string> paths, std::vector<std::string>& warnings);

}  // namespace temper::profile
