// Fills index.html with the style, the scripts and the data that types.d.ts describes.

#include "report/page/page.h"

#include <absl/strings/str_replace.h>

#include "page_sources.h"
#include "report/heat/bucket_sizes.h"
#include "report/heat/tables.h"
#include "report/report_json.h"
#include "report/stats/print.h"
#include "support/text.h"

namespace temper::report {
namespace {

// These keep the page of even a very large program under 10 MB. The runs share the sizes.
constexpr size_t kBytesForTable = 4'400'000;
constexpr size_t kBytesForGraphs = 3'000'000;
constexpr size_t kMostBuckets = 120'000;
constexpr size_t kMostGraphs = 200;
constexpr size_t kLongestName = 240;
// What a graph takes in the page for each byte of code, in C++ with debug information.
constexpr size_t kGraphBytesPerCodeByte = 32;
constexpr size_t kCurvePoints = 200;

void write_sections(JsonWriter& json, const Heat& heat) {
  json.objects(section_hotness(heat), [&](const SectionHotness& row) {
    json.field("name", row.name);
    json.field("hotness", row.hotness);
    json.field("utilization", row.utilization);
  });
}

void write_code(JsonWriter& json, const CodeLayout& layout, uint64_t base) {
  json.objects(layout.sections, [&](const NamedRange& section) {
    json.field("name", section.name);
    json.field("offset", section.range.begin - base);
    json.field("size", section.range.size());
  });
}

void write_working_sets(JsonWriter& json, const Heatmap& map) {
  json.objects(parse_bucket_sizes(kDefaultBucketSizes), [&](uint64_t size) {
    const WorkingSet set = working_set(map.coarsened(size), kDefaultWorkingSetCutoff);
    json.field("bucket_size", set.bucket_size);
    json.field("hot", set.hot_buckets);
    json.field("touched", set.touched_buckets);
  });
}

// Points of the cumulative distribution, evenly spaced on a logarithmic axis.
void write_curve(JsonWriter& json, const Heatmap& map) {
  const std::vector<double> shares = cumulative_shares(map);
  std::vector<size_t> sizes;
  for (size_t size = 1; size < shares.size(); size += 1 + size * 10 / kCurvePoints) {
    sizes.push_back(size);
  }
  if (!shares.empty()) sizes.push_back(shares.size());
  json.objects(sizes, [&](size_t size) {
    json.field("bytes", size * map.bucket_size);
    json.field("share", shares[size - 1]);
  });
}

// A small program is drawn finer than by cache lines, so that its functions can be told apart.
Heatmap map_to_draw(const Report& report, const Heat& heat) {
  constexpr size_t kFewBuckets = 500;
  if (heat.map.buckets.size() > kFewBuckets) return heat.own_map();
  return measure_heat(heat.layout, report.loaded, {.bucket_size = 4}).own_map();
}

void write_map(JsonWriter& json, Heatmap map, uint64_t base, size_t most_buckets) {
  while (map.buckets.size() > most_buckets) map = map.coarsened(2 * map.bucket_size);
  json.field("bucket_size", map.bucket_size);
  json.key("steps").array([&] {
    for (uint64_t previous = base; const Bucket& bucket : map.buckets) {
      json.value((bucket.address - std::exchange(previous, bucket.address)) / map.bucket_size);
    }
  });
  json.key("counts").array([&] {
    for (const Bucket& bucket : map.buckets) json.value(bucket.count);
  });
}

void write_row(JsonWriter& json, const cfg::Program& program, const FunctionHeat& heat,
               uint64_t base) {
  std::string name = support::demangle(program.name(heat.id));
  if (name.size() > kLongestName) name.replace(kLongestName, name.size(), "...");
  json.value(name);
  json.value(heat.count);
  json.value(heat.temperature);
  json.value(heat.instructions);
  json.value(heat.percentile);
  json.value(heat.is_hot);
  for (const cfg::FunctionId id : heat.counted->graph.regions) {
    json.value(program[id].address - base);
    json.value(program[id].size);
  }
}

// The hottest functions, as far as `budget` goes.
void write_table(JsonWriter& json, const Report& report, uint64_t base, size_t budget) {
  const size_t end = json.size() + budget;
  json.array([&] {
    for (const FunctionHeat& heat : report.ranking.with_counts()) {
      if (json.size() > end) break;
      json.array([&] { write_row(json, report.program, heat, base); });
    }
  });
}

std::vector<FunctionHeat> choose_graphs(const PageRun& run, size_t budget) {
  std::vector<FunctionHeat> chosen = run.featured;
  for (const FunctionHeat& heat : run.report.ranking.with_counts()) {
    const size_t cost = run.report.program[heat.id].size * kGraphBytesPerCodeByte;
    const bool is_featured = std::ranges::count(run.featured, heat.id, &FunctionHeat::id) != 0;
    if (chosen.size() >= kMostGraphs || cost > budget || is_featured) continue;
    budget -= cost;
    chosen.push_back(heat);
  }
  return chosen;
}

void write_graphs(JsonWriter& json, const PageRun& run, SourceText& sources, size_t budget) {
  const Report& report = run.report;
  const std::vector<FunctionDetail> details = detail_functions(
      report.program, report.loaded.counts, run.sources, choose_graphs(run, budget));
  json.array([&] {
    for (size_t index = 0; const FunctionDetail& detail : details) {
      const size_t start = json.size();
      json.object([&] { write_detail(json, report, detail, sources); });
      if (index++ < run.featured.size()) continue;
      if (json.size() - start > budget) {
        json.take_back(start);
      } else {
        budget -= json.size() - start;
      }
    }
  });
}

void write_run(JsonWriter& json, const PageRun& run, SourceText& sources, size_t run_count) {
  constexpr uint64_t kBaseAlignment = uint64_t{1} << 32;
  const Report& report = run.report;
  const Heat heat = measure_heat(code_layout(report.program.binary()), report.loaded, {});
  const Heatmap map = heat.own_map();
  // Offsets from here fit JavaScript's numbers, where a kernel's addresses do not.
  const uint64_t base =
      heat.layout.sections.empty()
          ? 0
          : support::align_down(heat.layout.sections.front().range.begin, kBaseAlignment);

  write_summary(json, report);
  json.field("counted_function_count", report.ranking.counted_size);
  json.address("base", base);
  write_counters(json.key("counters"), compute_statistics(report.program, report.functions).total);
  write_code(json.key("code"), heat.layout, base);
  write_sections(json.key("sections"), heat);
  write_working_sets(json.key("working_sets"), map);
  write_curve(json.key("curve"), map);
  json.key("map").object(
      [&] { write_map(json, map_to_draw(report, heat), base, kMostBuckets / run_count); });
  write_table(json.key("table"), report, base, kBytesForTable / run_count);
  write_graphs(json.key("graphs"), run, sources, kBytesForGraphs / run_count);
}

// No name or line of source can end the script element, or open a comment or another one in it.
std::string safe_in_script(const std::string& json) {
  return absl::StrReplaceAll(json, {{"<", "\\u003c"}});
}

}  // namespace

std::string html_page(std::span<const PageRun> runs, SourceText& sources) {
  JsonWriter json;
  json.objects(runs, [&](const PageRun& run) { write_run(json, run, sources, runs.size()); });
  return absl::StrReplaceAll(kPageHtml, {{"/* STYLE */", kPageStyle},
                                         {"/* SCRIPTS */", kPageScripts},
                                         {"\"DATA\"", safe_in_script(std::move(json).finish())}});
}

}  // namespace temper::report
