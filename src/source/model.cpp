#include "source/model.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace temper::source {
namespace {

template <class Join>
void combine(Instance& into, Instance&& other, const Join& join) {
  if (into.file.empty()) into.file = other.file;
  if (into.line == 0) into.line = other.line;
  if (into.checksum == 0) into.checksum = other.checksum;
  into.head = join(into.head, other.head);
  into.total = join(into.total, other.total);
  // Merging moves what `into` lacks, and leaves behind what both have.
  into.positions.merge(other.positions);
  for (const auto& [position, tally] : other.positions) {
    Tally& joined = into.positions[position];
    joined.count = join(joined.count, tally.count);
    for (const auto& [name, count] : tally.targets) {
      joined.targets[name] = join(joined.targets[name], count);
    }
  }
  into.inlined.merge(other.inlined);
  for (auto& [site, callee] : other.inlined) combine(into.inlined[site], std::move(callee), join);
}

}  // namespace

std::string_view Profile::keep(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  owners.push_back(owner);
  return *owner;
}

void Profile::sort() {
  std::ranges::stable_sort(functions, {},
                           [](const Function& f) { return std::pair(f.name, f.address); });
}

void add(Instance& sum, Instance more) { combine(sum, std::move(more), saturating_add); }

void absorb(Function& sum, Function more) {
  add(sum.body, std::move(more.body));
  if (sum.first_run == 0 || (more.first_run != 0 && more.first_run < sum.first_run)) {
    sum.first_run = more.first_run;
  }
  sum.aliases.insert(sum.aliases.end(), more.aliases.begin(), more.aliases.end());
}

void raise(Instance& largest, Instance other) {
  combine(largest, std::move(other), [](uint64_t a, uint64_t b) { return std::max(a, b); });
}

void scale(Instance& instance, double factor) {
  const auto apply = [factor](uint64_t& count) {
    // A long double holds any count exactly.
    const long double scaled = std::round(static_cast<long double>(count) * factor);
    if (count != 0) count = std::clamp<long double>(scaled, factor == 0 ? 0 : 1, UINT64_MAX);
  };
  for_each_instance("", instance, [&](std::string_view, Instance& part) {
    apply(part.head);
    apply(part.total);
    for (auto& [position, tally] : part.positions) {
      apply(tally.count);
      for (auto& [name, count] : tally.targets) apply(count);
    }
  });
}

}  // namespace temper::source
