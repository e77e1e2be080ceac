#include "report/stats/print.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"

namespace temper::report {
namespace {

// A site is named by its block's offset in the function or fragment that holds it.
struct SiteName {
  std::string function;
  uint64_t offset = 0;
};

SiteName name_site(const cfg::Program& program, const OpcodeSite& site) {
  const cfg::FunctionId function = program.function_containing(site.block_address).value();
  return {program.name(function), site.block_address - program[function].address};
}

uint64_t scaled(uint64_t count, uint64_t scale) {
  uint64_t product = 0;
  return __builtin_mul_overflow(count, scale, &product) ? UINT64_MAX : product;
}

std::string change(uint64_t before, uint64_t after) {
  if (before == after) return " (=)";
  const auto base = static_cast<double>(std::max<uint64_t>(before, 1));
  const double difference = static_cast<double>(after) - static_cast<double>(before);
  return fmt::format(" ({:+.1f}%)", 100 * difference / base);
}

std::string counter_table(isa::Arch arch, const Counters& counters, uint64_t scale,
                          const Counters* before = nullptr) {
  std::string out;
  for (const Counter counter : counters_for(arch)) {
    out += fmt::format("{:>20} : {}{}\n", scaled(counters[counter], scale), name_of(counter),
                       before != nullptr ? change((*before)[counter], counters[counter]) : "");
  }
  return out;
}

std::string function_list(const cfg::Program& program, const StatsListing& listing) {
  const bool by_all = listing.sort_keys == counters_for(program.arch());
  std::vector<std::string_view> names(listing.sort_keys.size());
  std::ranges::transform(listing.sort_keys, names.begin(), name_of);
  std::string out =
      by_all ? "\ntop functions sorted by dyno stats are:\n"
             : fmt::format("\ntop functions sorted by ({}) are:\n", fmt::join(names, ", "));
  for (const FunctionCounters& row : listing.functions) {
    std::vector<std::string> values;
    values.reserve(names.size());
    for (const Counter key : listing.sort_keys) {
      values.push_back(fmt::format("{}={}", key_of(key), scaled(row.counters[key], listing.scale)));
    }
    out += "  " + support::printable(program.name(row.function));
    out += by_all ? "\n" : fmt::format(" ({})\n", fmt::join(values, ", "));
  }
  return out;
}

std::string opcode_table(const cfg::Program& program, const StatsListing& listing) {
  std::string out =
      fmt::format("\nProgram-wide opcode histogram:\n{:>20},{:>18},{:>19}, {}\n", "Opcode",
                  "Execution Count", "Max Exec Count", "Function Name:Offset ...");
  for (const OpcodeCount& opcode : *listing.opcodes) {
    out += fmt::format("{:>20},{:>18}", opcode.mnemonic, scaled(opcode.count, listing.scale));
    for (const OpcodeSite& site : opcode.sites) {
      const SiteName name = name_site(program, site);
      out += fmt::format(", {:>18}, {}:{}", scaled(site.count, listing.scale),
                         support::printable(name.function), name.offset);
    }
    out += '\n';
  }
  return out;
}

void write_opcodes(JsonWriter& json, const cfg::Program& program, const StatsListing& listing) {
  json.objects(*listing.opcodes, [&](const OpcodeCount& opcode) {
    json.field("opcode", opcode.mnemonic);
    json.field("count", scaled(opcode.count, listing.scale));
    json.key("sites").objects(opcode.sites, [&](const OpcodeSite& site) {
      const SiteName name = name_site(program, site);
      json.field("count", scaled(site.count, listing.scale));
      json.address("address", site.address);
      json.field("function", name.function);
      json.field("block_offset", name.offset);
    });
  });
}

}  // namespace

std::string stats_text(const cfg::Program& program, const StatsListing& listing) {
  std::string out = counter_table(program.arch(), listing.total, listing.scale);
  if (!listing.sort_keys.empty()) out += function_list(program, listing);
  if (listing.opcodes) out += opcode_table(program, listing);
  return out;
}

std::string stats_json(const cfg::Program& program, const StatsListing& listing) {
  JsonWriter json;
  json.object([&] {
    write_counters(json.key("counters"), listing.total, listing.scale);
    if (!listing.sort_keys.empty()) {
      json.key("functions").objects(listing.functions, [&](const FunctionCounters& row) {
        json.field("name", program.name(row.function));
        json.address("address", program[row.function].address);
        write_counters(json.key("counters"), row.counters, listing.scale);
      });
    }
    if (listing.opcodes) write_opcodes(json.key("opcodes"), program, listing);
  });
  return std::move(json).finish();
}

std::string predicted_change_text(isa::Arch arch, std::string_view step, const Counters& before,
                                  const Counters& after) {
  const bool is_same = before == after;
  std::string out = fmt::format("predicted program-wide dynostats after {}{}:\n\n{}\n", step,
                                is_same ? " (no change)" : "", counter_table(arch, before, 1));
  if (!is_same) out += counter_table(arch, after, 1, &before) + '\n';
  return out;
}

void write_counters(JsonWriter& json, const Counters& counters, uint64_t scale) {
  json.object([&] {
    for (const Counter counter : counters_for(isa::Arch::AArch64)) {
      json.field(name_of(counter), scaled(counters[counter], scale));
    }
  });
}

}  // namespace temper::report
