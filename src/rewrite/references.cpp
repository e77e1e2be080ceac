#include "rewrite/references.h"

#include <algorithm>

#include "rewrite/references/scans.h"
#include "rewrite/refusals.h"
#include "unwind/frame_table.h"

namespace temper::rewrite {
namespace {

using Kind = Reference::Kind;

// They are the code in it that has no unwind entry.
void add_builtins_of_v8(const cfg::Program& program, std::span<const cfg::Graph* const> graphs,
                        std::vector<Reference>& found) {
  std::vector<Reference> builtins;
  for (const cfg::Graph* graph : graphs) {
    const uint64_t entry = program[graph->function].address;
    if (!program.frames().find(entry)) builtins.push_back({entry, Kind::Runtime});
  }
  if (builtins.empty() || !embeds_v8(program.binary())) return;
  found.insert(found.end(), builtins.begin(), builtins.end());
}

}  // namespace

References::References(const cfg::Program& program, std::span<const cfg::Graph* const> graphs) {
  const Watch watch(program, graphs);
  CodeFindings code = scan_code(watch);
  std::vector<Reference> found = scan_data(watch, std::move(code.data_addresses));
  found.insert(found.end(), code.references.begin(), code.references.end());
  add_builtins_of_v8(program, graphs, found);
  std::ranges::sort(found);
  for (const Reference& reference : found) {
    const bool only_points = reference.kind <= Kind::Landmark;
    if (only_points && watch.is_entry(reference.target)) {
      used_guesses_.push_back(reference.target);
    } else {
      sorted_.push_back(reference);
    }
  }
}

std::span<const Reference> References::into(support::AddressRange range) const {
  return {std::ranges::lower_bound(sorted_, range.begin, {}, &Reference::target),
          std::ranges::lower_bound(sorted_, range.end, {}, &Reference::target)};
}

bool References::bears_out(const cfg::Function& guess) const {
  return std::ranges::binary_search(used_guesses_, guess.address);
}

}  // namespace temper::rewrite
