#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "source/model.h"

namespace temper::source {

// The symbol without the suffixes that optimisation gives to clones and parts, such as ".isra.0"
// and ".cold". A compiler reads its profile before it makes those.
std::string_view original_name(std::string_view symbol);

// A name, a line and a file's base name: modules reach one header by different paths.
// Probes have no lines, so their checksum stands in.
using Declaration = std::tuple<std::string_view, uint64_t, std::string_view>;
Declaration declaration_of(std::string_view name, const Instance& instance);

// Sums functions that have one name and one declaration, such as a header's static function in
// several modules.
void merge_copies(Profile& profile);

// Of different functions with one name, keeps the hottest: a compiler would apply the entry to all
// of them, and their sum is right for none. The warning about that ends with `remedy`.
void keep_hottest_of_each_name(Profile& profile, std::string_view remedy,
                               std::vector<std::string>& warnings);

// Gives each alias a copy of its function's profile, unless it has one of its own.
void copy_to_aliases(Profile& profile);

}  // namespace temper::source
