#include "report/heat/tables.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"

namespace temper::report {
namespace {

using support::ratio;

struct Usage {
  uint64_t count = 0;
  uint64_t buckets = 0;
};

Usage usage_of(const Heat& heat, support::AddressRange range) {
  Usage usage;
  std::optional<uint64_t> previous;
  auto piece = std::ranges::lower_bound(heat.pieces, range.begin, {}, &Bucket::address);
  for (; piece != heat.pieces.end() && piece->address < range.end; ++piece) {
    const uint64_t bucket = piece->address / heat.map.bucket_size;
    usage.count += piece->count;
    if (std::exchange(previous, bucket) != bucket) ++usage.buckets;
  }
  return usage;
}

// Element n is the sum of the n + 1 highest counts.
std::vector<uint64_t> running_totals(const Heatmap& map) {
  std::vector<uint64_t> counts(map.buckets.size());
  std::ranges::transform(map.buckets, counts.begin(), &Bucket::count);
  std::ranges::sort(counts, std::greater());
  for (size_t i = 1; i < counts.size(); ++i) counts[i] += counts[i - 1];
  return counts;
}

std::string csv_field(std::string_view text) {
  std::string field = support::printable(text);
  // A spreadsheet would take these for the start of a formula.
  if (field.find_first_of("=+-@") == 0) field.insert(0, "'");
  if (field.find_first_of(",\"") == std::string::npos) return field;
  return '"' + absl::StrReplaceAll(field, {{"\"", "\"\""}}) + '"';
}

}  // namespace

std::vector<SectionHotness> section_hotness(const Heat& heat) {
  const uint64_t total = heat.map.total();
  const uint64_t mapped = usage_of(heat, {0, UINT64_MAX}).count;
  const uint64_t size = heat.map.bucket_size;
  std::vector<SectionHotness> rows;
  const auto add_row = [&](std::string name, support::AddressRange range) {
    const Usage usage = usage_of(heat, range);
    const uint64_t spanned = (range.end - 1) / size - range.begin / size + 1;
    const double utilization = ratio(usage.buckets, spanned);
    rows.push_back({std::move(name), range, ratio(usage.count, total), utilization,
                    ratio(usage.count, mapped) * utilization});
  };
  for (const NamedRange& section : heat.layout.sections) add_row(section.name, section.range);
  if (heat.layout.hot_text.size() != 0) add_row("[hot text]", heat.layout.hot_text);
  if (mapped != total) rows.push_back({"[unmapped]", {}, ratio(total - mapped, total)});
  return rows;
}

std::vector<double> cumulative_shares(const Heatmap& map) {
  const std::vector<uint64_t> totals = running_totals(map);
  std::vector<double> shares(totals.size());
  std::ranges::transform(totals, shares.begin(),
                         [&](uint64_t sum) { return ratio(sum, totals.back()); });
  return shares;
}

WorkingSet working_set(const Heatmap& map, uint64_t cutoff) {
  const std::vector<uint64_t> totals = running_totals(map);
  if (totals.empty()) return {map.bucket_size};
  const auto reached = std::ranges::partition_point(totals, [&](uint64_t sum) {
    return __uint128_t{sum} * kMillion < __uint128_t{totals.back()} * cutoff;
  });
  return {map.bucket_size, static_cast<uint64_t>(reached - totals.begin()) + 1, totals.size()};
}

std::string section_hotness_csv(const std::vector<SectionHotness>& rows) {
  std::string out =
      "Section Name, Begin Address, End Address, Percentage Hotness, Utilization Pct, "
      "Partition Score\n";
  for (const SectionHotness& row : rows) {
    out += fmt::format("{}, {:#x}, {:#x}, {:.4f}, ", csv_field(row.name), row.range.begin,
                       row.range.end, 100 * row.hotness);
    out += row.range.size() == 0
               ? "0, 0\n"
               : fmt::format("{:.4f}, {:.4f}\n", 100 * row.utilization, row.partition_score);
  }
  return out;
}

std::string distribution_csv(const Heatmap& map) {
  std::string out = "Bucket counts, Size (KB), CDF (%)\n";
  uint64_t buckets = 0;
  for (const double share : cumulative_shares(map)) {
    ++buckets;
    fmt::format_to(std::back_inserter(out), "{}, {:.4f}, {:.4f}\n", buckets,
                   ratio(buckets * map.bucket_size, 1024), 100 * share);
  }
  return out;
}

std::string working_set_table(const std::vector<Heatmap>& maps, uint64_t cutoff) {
  std::string out =
      fmt::format("Working set:\n{:>11}  {:>23}  {:>23}\n", "bucket size",
                  fmt::format("{:g}% of the counts", 100 * ratio(cutoff, kMillion)), "touched");
  for (const Heatmap& map : maps) {
    const WorkingSet set = working_set(map, cutoff);
    const auto amount = [&](uint64_t buckets) {
      return fmt::format("{} = {:>9}", support::with_commas(buckets),
                         support::human_size(buckets * set.bucket_size));
    };
    out += fmt::format("{:>11}  {:>23}  {:>23}\n", support::human_size(set.bucket_size),
                       amount(set.hot_buckets), amount(set.touched_buckets));
  }
  return out;
}

}  // namespace temper::report
