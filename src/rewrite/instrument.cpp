#include "rewrite/instrument.h"

#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "passes/counting/counters.h"
#include "profile/exact/counter_map.h"
#include "rewrite/copier.h"
#include "rewrite/link.h"
#include "rewrite/runtime_image.h"
#include "support/error.h"

namespace temper::rewrite {
namespace {

using support::AddressRange;

// Most indirect branches never run, and most that do have one target.
constexpr uint64_t kTargetsForEachBranch = 2;
constexpr uint64_t kSpareTargets = 1 << 14;

struct CountedCopy {
  std::vector<uint8_t> flow_map;
  size_t slot_count = 0;
  size_t indirect_count = 0;
  bool is_partial = false;
  std::vector<cfg::FunctionId> regions;
};

// Unknown jumps are not among the reasons: the counts show whether one ever stayed inside.
bool can_run_uncounted(const cfg::Program& program, const cfg::Graph& graph,
                       const References& references, const Copy& copy) {
  const auto is_entered_midway = [&](cfg::FunctionId region) {
    return std::ranges::any_of(references.into(program[region].range()),
                               [&](const Reference& reference) {
                                 return reference.kind == Reference::Kind::Target &&
                                        graph.instruction_at(reference.target) != nullptr;
                               });
  };
  return !copy.patch_site || std::ranges::any_of(graph.regions, is_entered_midway);
}

void move_slots(Copy& copy, uint64_t first_slot) {
  for (CodePart& part : copy.parts) {
    for (Fixup& fixup : part.fixups) {
      if (fixup.link != passes::Link::Data) continue;
      fixup.target +=
          runtime::kSharedOffset + runtime::kSlotsOffset + first_slot * sizeof(uint64_t);
    }
  }
}

std::vector<AddressRange> partial_ranges(const cfg::Program& program,
                                         const std::vector<CountedCopy>& counted) {
  support::IdVector<cfg::FunctionId, bool> is_exact(program.functions().size());
  for (const CountedCopy& function : counted) {
    for (const cfg::FunctionId region : function.regions) is_exact[region] = !function.is_partial;
  }
  std::vector<AddressRange> ranges;
  for (const cfg::FunctionId id : program.functions().ids()) {
    if (!is_exact[id]) ranges.push_back(program[id].range());
  }
  return ranges;
}

// Lays out the runtime's constants, and tells it where everything is.
class RuntimeBuilder {
 public:
  RuntimeBuilder(std::vector<uint8_t> map, std::string default_folder, AddressRange original_code,
                 uint64_t slot_count, uint64_t indirect_count)
      : map_(std::move(map)),
        default_folder_(std::move(default_folder)),
        original_code_(original_code),
        targets_offset_(runtime::kSharedOffset + runtime::kSlotsOffset +
                        slot_count * sizeof(uint64_t)),
        targets_size_((indirect_count * kTargetsForEachBranch + kSpareTargets) *
                      sizeof(runtime::Target)) {}

  uint64_t data_size() const {
    return support::align_up(targets_offset_ + targets_size_, kPageSize);
  }

  std::pair<std::vector<uint8_t>, std::vector<uint8_t>> build(const Runtime::Addresses& at) {
    const auto extent = [&](uint64_t address, uint64_t size) {
      return runtime::Extent{static_cast<int64_t>(address - at.code), size};
    };
    std::vector<uint8_t> code(runtime_image().begin(), runtime_image().end());
    auto config = support::load<runtime::Config>(code.data());
    config.data = extent(at.data, data_size());
    config.targets = extent(at.data + targets_offset_, targets_size_);
    config.original_code = extent(original_code_.begin, original_code_.size());
    config.copies = extent(at.copies.begin, at.copies.size());
    config.map = extent(at.constants, map_.size());
    std::copy_n(runtime::kCountsMagic, runtime::kMagicSize, config.header.magic);
    // Counts of several binaries, or builds, may share a folder.
    fmt::format_to(config.header.map_name, "{:08x}{:08x}-{:x}.map",
                   crc32_z(0, map_.data(), map_.size()), adler32_z(1, map_.data(), map_.size()),
                   map_.size());

    support::Writer rest;
    uint32_t previous = 0;
    for (const uint32_t offset : at.lockable) rest.uleb(offset - std::exchange(previous, offset));
    config.lockable = extent(at.constants + map_.size(), rest.size());
    config.default_folder =
        extent(at.constants + map_.size() + rest.size(), default_folder_.size());
    rest.c_string(default_folder_);
    support::store(code.data(), config);
    map_.reserve(map_.size() + rest.size());
    map_.insert(map_.end(), rest.view().begin(), rest.view().end());
    return {std::move(code), std::move(map_)};
  }

 private:
  std::vector<uint8_t> map_;
  std::string default_folder_;
  AddressRange original_code_;
  uint64_t targets_offset_;
  uint64_t targets_size_;
};

Additions link_with_runtime(const cfg::Program& program, std::vector<std::optional<Copy>> made,
                            std::vector<CountedCopy> counted, const std::string& default_folder) {
  const elf::Binary& binary = program.binary();
  const AddressRange code{program.functions().front().address,
                          program.functions().back().range().end};
  profile::CounterMap map{binary.build_id(),
                          std::filesystem::absolute(binary.path()).lexically_normal(),
                          binary.segments(), code.begin, partial_ranges(program, counted)};
  std::vector<Copy> copies;
  uint64_t slot_count = 0;
  uint64_t indirect_count = 0;
  for (size_t index = 0; index < made.size(); ++index) {
    if (!made[index]) continue;
    move_slots(copies.emplace_back(std::move(*made[index])), slot_count);
    map.functions.push_back({counted[index].slot_count, counted[index].flow_map});
    slot_count += counted[index].slot_count;
    indirect_count += counted[index].indirect_count;
  }
  RuntimeBuilder builder(profile::write_counter_map(map), default_folder, code, slot_count,
                         indirect_count);
  counted = {};
  return link(program, std::move(copies),
              {builder.data_size(), runtime_image().size(),
               [&](const auto& at) { return builder.build(at); }});
}

}  // namespace

Instrumented instrument(const cfg::Program& program, const InstrumentOptions& options,
                        const Selection& selection, support::Progress& progress) {
  std::vector<profile::CountedFunction> functions = all_functions(program);
  const passes::CallFacts facts(program, functions);
  const auto routines = support::load<runtime::Config>(runtime_image().data());

  std::vector<CountedCopy> counted(functions.size());
  const auto edit = [&](size_t index, passes::Function& function) {
    const profile::FlowMap map =
        passes::add_counters(function, facts, routines, options.mispredicts);
    support::Writer out;
    profile::write_flow_map(out, map);
    counted[index] = {
        {out.view().begin(), out.view().end()}, map.slot_count(), map.indirect_count()};
  };
  const auto finish = [&](size_t index, const cfg::Graph& graph, const References& references,
                          Copy& copy) {
    counted[index].regions = graph.regions;
    counted[index].is_partial = can_run_uncounted(program, graph, references, copy);
  };
  Copies made = copy_functions(program, std::move(functions), selection, {edit, finish}, progress);

  Instrumented result{{.verdicts = std::move(made.verdicts)}};
  for (const CountedCopy& function : counted) {
    if (function.is_partial) result.partial.push_back(function.regions.front());
  }
  if (std::ranges::any_of(made.copies, &std::optional<Copy>::has_value)) {
    result.additions = link_with_runtime(program, std::move(made.copies), std::move(counted),
                                         options.default_folder);
  }
  return result;
}

}  // namespace temper::rewrite
