#include "profile/shapes.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "isa/details.h"
#include "perf/byte_stream.h"
#include "profile/check.h"
#include "profile/flow/graphs.h"
#include "profile/rewritten/origin.h"
#include "support/error.h"
#include "support/text.h"

namespace temper::profile {
namespace {

uint32_t hash_of(std::string_view text) {
  return crc32_z(0, support::as_bytes(text).data(), text.size());
}

// Plain moves and saves come and go with the choice of registers, so they hash to 0.
uint32_t hash_of_mnemonic(isa::Arch arch, support::Bytes code) {
  thread_local absl::flat_hash_map<std::pair<isa::Arch, isa::Opcode>, uint32_t> known;
  const isa::Opcode opcode = isa::opcode_of(arch, code);
  const auto [entry, is_new] = known.try_emplace({arch, opcode});
  if (is_new) {
    const std::string mnemonic = isa::mnemonic(arch, opcode);
    entry->second =
        mnemonic == "mov" || mnemonic == "push" || mnemonic == "pop" ? 0 : hash_of(mnemonic);
  }
  return entry->second;
}

std::string symbol_of(const cfg::Program& program, cfg::FunctionId id) {
  if (const auto symbols = program.symbols(id); !symbols.empty()) {
    return std::string(symbols.front().name);
  }
  // A stub of no import is named by its address.
  std::string name = program[id].kind == cfg::FunctionKind::PltStub ? program.name(id) : "";
  return name.ends_with("@plt") ? name : "";
}

// Of the name of the function that it calls, or of the start of the string whose address it takes.
uint32_t hash_of_reference(const cfg::Program& program, const cfg::Graph& graph,
                           const isa::Instruction& instruction) {
  constexpr size_t kShortestString = 4;
  constexpr size_t kLongestString = 64;
  if (instruction.role == isa::Role::TakesAddress && program.arch() == isa::Arch::X86_64) {
    std::string_view text = support::as_text(program.binary().bytes_from(instruction.target()));
    text = text.substr(0, kLongestString);
    text = text.substr(0, text.find('\0'));
    const auto is_text = [](char each) { return (each >= ' ' && each <= '~') || each == '\n'; };
    return text.size() >= kShortestString && std::ranges::all_of(text, is_text) ? hash_of(text) : 0;
  }
  if (instruction.flow != isa::Flow::Call &&
      (!instruction.is_direct_jump() || graph.block_containing(instruction.target()))) {
    return 0;
  }
  const std::optional<cfg::FunctionId> callee = program.function_starting_at(instruction.target());
  return callee ? hash_of(stem_of(symbol_of(program, *callee))) : 0;
}

// The hashes are stored, so what goes into them must never change.
void hash_block(const cfg::Program& program, const cfg::Graph& graph, cfg::BlockId id,
                BlockShape& block) {
  thread_local std::string bytes;
  bytes.clear();
  support::Bytes code = program.binary().bytes_from(graph.blocks[id].address);
  for (const isa::Instruction& each : graph.instructions_of(id)) {
    if (each.role != isa::Role::Padding && !each.is_direct_jump()) {
      bytes += support::as_text(code.first(each.is_relative ? each.field_offset : each.length));
      block.loose_hash += hash_of_mnemonic(program.arch(), code);
    }
    if (each.is_relative) block.names_hash += hash_of_reference(program, graph, each);
    if (each.flow == isa::Flow::ConditionalJump) block.condition = 1 + each.condition;
    code = code.subspan(each.length);
  }
  block.exact_hash = hash_of(bytes);
}

uint64_t place_of(uint64_t address, const Placement* placement) {
  return placement == nullptr ? address : placement->offset_of(address);
}

FunctionShape outline_of(const cfg::Program& program, cfg::FunctionId id,
                         const Placement* placement) {
  FunctionShape shape{place_of(program[id].address, placement), program[id].size,
                      symbol_of(program, id)};
  if (!program.symbols(id).empty()) shape.file = program.symbols(id).front().file;
  return shape;
}

void add_functions(Module& module, std::vector<FunctionShape> functions) {
  std::ranges::sort(functions);
  functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
  add(module, {.functions = std::move(functions)});
}

// An edit after the rewrite, such as patchelf's, takes nothing from the copy's own counts.
void add_origin(Module& module, const elf::Binary& rewritten, ShapeDetail detail,
                std::vector<std::string>& warnings) {
  try {
    if (auto origin = recover_origin(module, rewritten, detail)) module.origin = std::move(origin);
  } catch (const support::Error& error) {
    warnings.emplace_back(error.what());
  }
}

// Takes a hexadecimal number and the blanks after it off the front of `line`.
std::optional<uint64_t> take_hex(std::string_view& line) {
  if (line.starts_with("0x")) line.remove_prefix(2);
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
  const size_t next = line.find_first_not_of(" \t", stop - line.data());
  if (error != std::errc() || next == std::string_view::npos) return std::nullopt;
  line.remove_prefix(next);
  return value;
}

// Lines are "START SIZE NAME". A JIT reuses memory, and the last to claim an address keeps it.
std::vector<FunctionShape> read_jit_map(const std::string& path, std::set<uint64_t> wanted) {
  const std::vector<uint8_t> bytes = perf::ByteStream(path).read_rest();
  std::vector<FunctionShape> functions;
  for (std::string_view rest = support::as_text(bytes); !rest.empty() && !wanted.empty();) {
    const size_t line_start = rest.find_last_of("\r\n") + 1;
    std::string_view line = rest.substr(line_start);
    rest = rest.substr(0, std::max<size_t>(line_start, 1) - 1);
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t\xef\xbb\xbf")));
    const std::optional<uint64_t> start = take_hex(line);
    const std::optional<uint64_t> size = take_hex(line);
    if (!start || !size || *start + *size < *start) continue;
    const auto begin = wanted.lower_bound(*start);
    const auto end = wanted.lower_bound(*start + *size);
    if (begin == end) continue;
    wanted.erase(begin, end);
    functions.push_back(
        {*start, *size, std::string(line.substr(0, line.find_last_not_of(" \t") + 1))});
  }
  return functions;
}

}  // namespace

std::vector<cfg::EdgeId> successor_edges(const cfg::Graph& graph, cfg::BlockId block) {
  std::vector<cfg::EdgeId> edges;
  for (const cfg::EdgeId edge : graph.edges_from(block)) {
    if (graph.edges[edge].kind != cfg::EdgeKind::Unwind) edges.push_back(edge);
  }
  if (const cfg::JumpTable* table = graph.table_of(block)) {
    absl::flat_hash_map<uint64_t, size_t> first_case;
    for (const uint64_t target : table->targets) first_case.try_emplace(target, first_case.size());
    std::ranges::sort(edges, {}, [&](cfg::EdgeId edge) {
      return first_case.at(graph.blocks[graph.edges[edge].to].address);
    });
  }
  return edges;
}

FunctionShape shape_of(const cfg::Program& program, const cfg::Graph& graph,
                       const Placement* placement) {
  FunctionShape shape = outline_of(program, graph.function, placement);
  shape.blocks.reserve(graph.blocks.size());
  for (const cfg::BlockId id : graph.blocks.ids()) {
    BlockShape& block = shape.blocks.emplace_back(
        BlockShape{place_of(graph.blocks[id].address, placement), graph.blocks[id].size});
    hash_block(program, graph, id, block);
    for (const cfg::EdgeId edge : successor_edges(graph, id)) {
      block.successors.push_back(support::index_of(graph.edges[edge].to));
    }
  }
  return shape;
}

std::optional<std::vector<FunctionShape>> shapes_of(const cfg::Program& program,
                                                    const std::map<std::string, Track>& tracks,
                                                    std::string_view anchor, ShapeDetail detail) {
  Agreement agreement;
  BinaryCounts counts;
  for (const auto& [event, track] : tracks) {
    add(counts, place_and_check(track, anchor, program.binary(), &program, agreement).counts);
  }
  // The kernel, which alone has an anchor, patches its own code as it starts.
  if (!agreement.is_good() && anchor.empty()) return std::nullopt;
  const Placement placement(program.binary(), anchor);
  const std::vector<cfg::FunctionId> ids = functions_with_counts(program, counts);
  std::vector<FunctionShape> shapes = support::parallel_map(ids.size(), [&](size_t index) {
    return detail == ShapeDetail::Names
               ? outline_of(program, ids[index], &placement)
               : shape_of(program, cfg::build_graph(program, ids[index]), &placement);
  });
  std::ranges::sort(shapes);
  return shapes;
}

std::string_view stem_of(std::string_view symbol) {
  // Rust ends a name with "17h", a hash of 16 digits, and "E".
  constexpr size_t kRustHashSize = 20;
  if (symbol.ends_with(".cold")) return symbol;
  symbol = symbol.substr(0, symbol.find('.', 1));
  const size_t hash = symbol.size() - std::min(symbol.size(), kRustHashSize);
  const bool has_hash = symbol.starts_with("_ZN") && symbol.ends_with('E') &&
                        symbol.substr(hash).starts_with("17h") &&
                        symbol.find_first_not_of("0123456789abcdef", hash + 3) == symbol.size() - 1;
  return has_hash ? symbol.substr(0, hash) : symbol;
}

void add_binary_functions(Profile& profile, Binaries& binaries, ShapeDetail detail,
                          std::vector<std::string>& warnings) {
  for (auto& [key, module] : profile.modules) {
    const elf::Binary* binary = module.tracks.empty() ? nullptr : binaries.find(key, module);
    if (binary == nullptr) continue;
    // Later builds are matched against a rewritten binary's original, so its own blocks are no use.
    const bool is_rewritten = binaries.find_rewritten(key, module) == binary;
    auto functions = shapes_of(binaries.program_of(*binary), module.tracks, module.anchor,
                               is_rewritten ? ShapeDetail::Names : detail);
    if (!functions) {
      warnings.push_back(
          fmt::format("{}: it has changed since it was recorded, so its counts stay "
                      "unnamed; give the recorded one with --binary",
                      binary->path()));
      continue;
    }
    add_functions(module, std::move(*functions));
    if (is_rewritten) add_origin(module, *binary, detail, warnings);
  }
}

void warn_of_missing_binaries(const Profile& profile, Binaries& binaries,
                              std::vector<std::string>& warnings) {
  for (const elf::Binary* binary : binaries.named()) {
    const auto is_it = [&](const auto& each) {
      return match(each.first, each.second, *binary) >= Match::Name;
    };
    if (std::ranges::any_of(profile.modules, is_it)) continue;
    warnings.push_back(
        fmt::format("{}: --binary matches nothing that was recorded; name the very build that ran, "
                    "whose build id 'temper show' gives",
                    binary->path()));
  }
  constexpr double kLargeShare = 0.1;
  std::map<std::string, double> totals;
  for (const auto& [key, module] : profile.modules) {
    for (const auto& [event, track] : module.tracks)
      totals[event] += track.samples + track.branches();
  }
  for (const auto& [key, module] : profile.modules) {
    if (key.kind != ModuleKind::File || !module.functions.empty()) continue;
    double share = 0;
    for (const auto& [event, track] : module.tracks) {
      share = std::max(share, support::ratio(track.samples + track.branches(), totals[event]));
    }
    if (share < kLargeShare || !module.path().starts_with('/') ||
        binaries.find(key, module) != nullptr)
      continue;
    warnings.push_back(
        fmt::format("{}: it has {:.0f}% of the counts, but the build that ran is not at hand, so "
                    "the result cannot serve --stale by itself; name that build with --binary",
                    module.path(), 100 * share));
  }
}

void add_jit_functions(Profile& profile, const std::string& input) {
  for (auto& [key, module] : profile.modules) {
    if (key.kind != ModuleKind::Jit) continue;
    std::error_code ignored;
    std::filesystem::path path =
        std::filesystem::path(input).replace_filename(file_name(module.path()));
    if (!std::filesystem::is_regular_file(path, ignored)) path = module.path();
    if (!std::filesystem::is_regular_file(path, ignored) || access(path.c_str(), R_OK) != 0)
      continue;
    std::set<uint64_t> addresses;
    for (const auto& [event, track] : module.tracks) {
      for (const FirstRun& run : track.counts.first_runs) addresses.insert(run.address);
    }
    add_functions(module, read_jit_map(path, std::move(addresses)));
  }
}

const FunctionShape* function_at(const Module& module, uint64_t offset) {
  const auto after = std::ranges::upper_bound(module.functions, offset, {}, &FunctionShape::offset);
  if (after == module.functions.begin() || offset - after[-1].offset >= after[-1].size)
    return nullptr;
  return &after[-1];
}

}  // namespace temper::profile
