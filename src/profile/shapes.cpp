#include "profile/shapes.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "isa/details.h"
#include "perf/byte_stream.h"
#include "profile/check.h"
#include "profile/flow/graphs.h"
#include "profile/placement.h"

namespace temper::profile {
namespace {

uint32_t hash_of(std::string_view text) {
  return crc32_z(0, support::as_bytes(text).data(), text.size());
}

// The hashes are stored, so what goes into them must never change.
void hash_block(const cfg::Program& program, std::span<const isa::Instruction> instructions,
                BlockShape& block) {
  std::string bytes;
  std::string mnemonics;
  support::Bytes code = program.binary().bytes_from(instructions.front().address);
  for (const isa::Instruction& each : instructions) {
    if (each.role != isa::Role::Padding) {
      bytes += support::as_text(code.first(each.is_relative ? each.field_offset : each.length));
      if (!each.is_direct_jump()) {
        mnemonics += isa::mnemonic(program.arch(), isa::opcode_of(program.arch(), code));
        mnemonics += ' ';
      }
    }
    code = code.subspan(each.length);
  }
  block.exact_hash = hash_of(bytes);
  block.loose_hash = hash_of(mnemonics);
}

FunctionShape shape_of(const cfg::Program& program, cfg::FunctionId id, const Placement& placement,
                       ShapeDetail detail) {
  FunctionShape shape{placement.offset_of(program[id].address), program[id].size};
  if (const auto symbols = program.symbols(id); !symbols.empty()) {
    shape.name = symbols.front().name;
    shape.file = symbols.front().file;
  } else if (program[id].kind == cfg::FunctionKind::PltStub) {
    shape.name = program.name(id);
  }
  if (detail == ShapeDetail::Names) return shape;
  const cfg::Graph graph = cfg::build_graph(program, id);
  for (const cfg::BlockId block : graph.blocks.ids()) {
    BlockShape& added = shape.blocks.emplace_back(
        BlockShape{placement.offset_of(graph.blocks[block].address), graph.blocks[block].size});
    hash_block(program, graph.instructions_of(block), added);
    for (const cfg::EdgeId edge : graph.edges_from(block)) {
      added.successors.push_back(support::index_of(graph.edges[edge].to));
    }
  }
  return shape;
}

void add_functions(Module& module, std::vector<FunctionShape> functions) {
  std::ranges::sort(functions);
  functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
  add(module, {.functions = std::move(functions)});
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

void add_binary_functions(Profile& profile, Binaries& binaries, ShapeDetail detail,
                          std::vector<std::string>& warnings) {
  for (auto& [key, module] : profile.modules) {
    const elf::Binary* binary = module.tracks.empty() ? nullptr : binaries.find(key, module);
    if (binary == nullptr) continue;
    const cfg::Program& program = binaries.program_of(*binary);
    Agreement agreement;
    BinaryCounts counts;
    for (const auto& [event, track] : module.tracks) {
      add(counts, place_and_check(track, module.anchor, *binary, &program, agreement).counts);
    }
    if (!agreement.is_good() && key.kind == ModuleKind::File) {
      warnings.push_back(
          fmt::format("{}: it has changed since it was recorded, so its counts stay "
                      "unnamed; give the recorded one with --binary",
                      binary->path()));
      continue;
    }
    const Placement placement(*binary, module.anchor);
    const std::vector<cfg::FunctionId> ids = functions_with_counts(program, counts);
    add_functions(module, support::parallel_map(ids.size(), [&](size_t index) {
                    return shape_of(program, ids[index], placement, detail);
                  }));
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
