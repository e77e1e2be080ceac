#include "report/report_json.h"

#include "support/text.h"

namespace temper::report {
namespace {

using support::index_of;

// Lines with no code are shown between those that have some, unless the gap is longer than this.
constexpr uint32_t kLongestSourceGap = 20;

void write_function(JsonWriter& json, const Report& report, const FunctionHeat& heat) {
  const std::string symbol = report.program.name(heat.id);
  json.field("name", support::demangle(symbol));
  json.field("symbol", symbol);
  json.address("address", report.program[heat.id].address);
  json.field("size", report.program[heat.id].size);
  json.field("count", heat.count);
  json.field("temperature", heat.temperature);
  json.field("instructions_executed", heat.instructions);
  json.field("percentile", heat.percentile);
  json.field("hot", heat.is_hot);
  json.field("status", describe(heat.status()));
  json.field("partial", heat.is_partial);
}

void write_tally(JsonWriter& json, const profile::Tally& tally) {
  json.objects(tally.fates(), [&](profile::Fate fate) {
    json.field("fate", profile::key_of(fate));
    json.field("description", profile::describe(fate));
    json.field("count", tally[fate]);
  });
}

void write_instruction(JsonWriter& json, const FunctionDetail& function,
                       const InstructionDetail& instruction) {
  json.address("address", instruction.address);
  json.field("text", instruction.text);
  if (instruction.own_line != 0) json.field("line", instruction.own_line);
  const bool is_own = instruction.line == instruction.own_line && instruction.file == function.file;
  if (instruction.line == 0 || is_own) return;
  json.key("inlined_from").object([&] {
    json.field("file", instruction.file);
    json.field("line", instruction.line);
  });
}

void write_block(JsonWriter& json, const FunctionDetail& function, const BlockDetail& block) {
  json.address("address", block.range.begin);
  json.field("size", block.range.size());
  json.field("count", block.count);
  json.field("status", describe(function.heat.status_of(block.count)));
  if (block.mispredicts) {
    json.field("mispredicts", *block.mispredicts);
    json.field("mispredict_ratio", block.mispredict_ratio());
  }
  json.key("successors").objects(block.successors, [&](const SuccessorDetail& successor) {
    json.field("block", index_of(successor.block));
    json.field("kind", describe(successor.kind));
    json.field("count", successor.count);
    json.field("ratio", successor.ratio);
  });
  json.key("calls").objects(block.calls, [&](const CallDetail& call) {
    json.address("site", call.site);
    json.field("callee", call.callee);
    json.field("count", call.count);
  });
  json.key("instructions").objects(block.instructions, [&](const InstructionDetail& instruction) {
    write_instruction(json, function, instruction);
  });
}

void write_lines(JsonWriter& json, const FunctionDetail& function, SourceText& sources) {
  std::vector<uint32_t> numbers;
  for (const auto& [number, count] : function.line_counts) {
    if (!numbers.empty() && number - numbers.back() <= kLongestSourceGap) {
      while (numbers.back() + 1 < number) numbers.push_back(numbers.back() + 1);
    }
    numbers.push_back(number);
  }
  json.objects(numbers, [&](uint32_t number) {
    json.field("line", number);
    const auto count = function.line_counts.find(number);
    if (count != function.line_counts.end()) json.field("count", count->second);
    json.field("text", sources.line(function.file, number));
  });
}

template <class Items, class WriteFields>
std::string document(const Report& report, const Items& functions, const WriteFields& write) {
  constexpr size_t kBytesForFunction = 512;
  JsonWriter json(functions.size() * kBytesForFunction);
  json.object([&] {
    write_summary(json, report);
    json.key("functions").objects(functions, [&](const auto& function) { write(json, function); });
  });
  return std::move(json).finish();
}

}  // namespace

void write_summary(JsonWriter& json, const Report& report) {
  json.field("binary", report.program.binary().path());
  json.field("build_id", report.program.binary().build_id());
  json.field("evidence", report.evidence());
  json.field("mispredict_source", report.mispredict_source());
  json.field("global_temperature", report.ranking.global_temperature);
  json.field("hot_cutoff", report.ranking.hot_cutoff);
  json.field("function_count", report.ranking.functions.size());
  write_tally(json.key("samples"), report.loaded.accounting.samples);
  write_tally(json.key("branches"), report.loaded.accounting.branches);
  json.key("warnings").array([&] {
    for (const std::string& warning : report.loaded.warnings) json.value(warning);
  });
}

void write_detail(JsonWriter& json, const Report& report, const FunctionDetail& detail,
                  SourceText& sources) {
  write_function(json, report, detail.heat);
  if (detail.doubt != cfg::Doubt::None) json.field("doubt", cfg::describe(detail.doubt));
  json.key("blocks").objects(detail.blocks,
                             [&](const BlockDetail& block) { write_block(json, detail, block); });
  json.field("file", detail.file);
  write_lines(json.key("lines"), detail, sources);
}

std::string functions_json(const Report& report, size_t limit) {
  const std::span<const FunctionHeat> all = report.ranking.functions;
  return document(
      report, all.first(std::min(limit, all.size())),
      [&](JsonWriter& json, const FunctionHeat& heat) { write_function(json, report, heat); });
}

std::string details_json(const Report& report, const std::vector<FunctionDetail>& details) {
  SourceText sources;
  return document(report, details, [&](JsonWriter& json, const FunctionDetail& detail) {
    write_detail(json, report, detail, sources);
  });
}

}  // namespace temper::report
