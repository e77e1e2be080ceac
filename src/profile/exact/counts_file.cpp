#include "profile/exact/counts_file.h"

#include <algorithm>
#include <filesystem>

#include "profile/exact/counter_map.h"
#include "profile/exact/flow_map.h"
#include "profile/placement.h"
#include "runtime/layout.h"
#include "support/error.h"
#include "support/mapped_file.h"

namespace temper::profile {
namespace {

namespace fs = std::filesystem;
using runtime::Target;

class CountsReader {
 public:
  CountsReader(const CounterMap& map, std::string_view map_path, support::Reader in,
               uint32_t targets_used)
      : map_(map), map_path_(map_path), slots_(in.seek(runtime::kSlotsOffset)) {
    for (const MappedFunction& function : map.functions) {
      in.skip(in.checked_count(function.slot_count, sizeof(uint64_t)) * sizeof(uint64_t));
    }
    targets_.resize(std::min<size_t>(targets_used, in.remaining() / sizeof(Target)));
    for (Target& target : targets_) target = in.read<Target>();
    std::erase_if(targets_, [](const Target& target) { return target.count == 0; });
    std::ranges::sort(targets_, {}, &Target::slot);
  }

  BinaryCounts read() && {
    counts_.partial = map_.partial;
    std::vector<uint64_t> slots;
    uint64_t first_slot = 0;
    for (const MappedFunction& function : map_.functions) {
      // A copy, since the process may still be running.
      slots.resize(function.slot_count);
      const support::Bytes bytes = slots_.bytes(slots.size() * sizeof(uint64_t));
      std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(slots.data()));
      if (std::ranges::any_of(slots, [](uint64_t slot) { return slot != 0; })) {
        support::Reader in(function.flow_map, map_path_);
        const FlowMap flow = read_flow_map(in);
        if (flow.slot_count() != slots.size()) in.fail_damaged("a function has the wrong counters");
        add_function(flow, slots, first_slot);
      }
      first_slot += slots.size();
    }
    return std::move(counts_);
  }

 private:
  void add_function(const FlowMap& flow, std::span<const uint64_t> slots, uint64_t first_slot) {
    const std::vector<uint64_t> arcs = solve_flow(flow, slots);
    for (size_t index = 0; index < arcs.size(); ++index) {
      const FlowArc& arc = flow.arcs[index];
      if (arc.first != 0 && arcs[index] != 0)
        counts_.ranges.push_back({arc.first, arc.last, arcs[index]});
    }
    size_t slot = std::ranges::count(flow.arcs, true, &FlowArc::is_counted);
    for (const Transfer& transfer : flow.transfers) {
      if (transfer.to == Transfer::kIndirect) {
        add_indirect(flow, transfer.from, arcs[transfer.arc], first_slot + slot++);
      } else if (arcs[transfer.arc] != 0) {
        counts_.branches.push_back({transfer.from, transfer.to, arcs[transfer.arc]});
      }
    }
    for (const uint64_t branch : flow.predicted) {
      const uint64_t executed = slots[slot++];
      const uint64_t mispredicts = std::min(executed, slots[slot++]);
      if (executed != 0) counts_.simulated.push_back({branch, executed, mispredicts});
    }
  }

  void add_indirect(const FlowMap& flow, uint64_t from, uint64_t count, uint64_t slot) {
    for (const Target& target : std::ranges::equal_range(targets_, slot, {}, &Target::slot)) {
      const uint64_t to = map_.code_begin + target.place;
      counts_.branches.push_back({from, to, target.count});
      count -= std::min(count, target.count);
      // The jump went on in the original body, where nothing is counted.
      const bool is_inside =
          to != flow.regions.front().begin &&
          std::ranges::any_of(flow.regions, [&](auto code) { return code.contains(to); });
      if (is_inside)
        counts_.partial.insert(counts_.partial.end(), flow.regions.begin(), flow.regions.end());
    }
    if (count != 0) counts_.branches.push_back({from, kOutside, count});
  }

  const CounterMap& map_;
  std::string_view map_path_;
  support::Reader slots_;
  std::vector<Target> targets_;
  BinaryCounts counts_;
};

}  // namespace

Profile read_counts_file(const std::string& path) {
  const support::MappedFile file = support::MappedFile::open(path);
  support::Reader in(file.bytes(), path);
  const auto header = in.read<runtime::CountsHeader>();
  const std::string map_name(header.map_name, strnlen(header.map_name, sizeof header.map_name));
  const std::string map_path = fs::path(path).replace_filename(fs::path(map_name).filename());
  if (!fs::is_regular_file(map_path)) {
    support::fail("{}: its counter map {} is not beside it; copy the whole counts folder", path,
                  map_name);
  }
  const support::MappedFile map_file = support::MappedFile::open(map_path);
  const CounterMap map = read_counter_map(map_file.bytes(), map_path);

  BinaryCounts counts = CountsReader(map, map_path, in, header.targets_used).read();
  const Placement placement(map.segments);
  translate(counts, [&](uint64_t address) { return placement.offset_of(address); });
  Module module{.paths = {map.path}};
  module.tracks[std::string(kExactEvent)].counts = std::move(counts);
  Profile profile;
  add_counts(profile, ModuleKey::of(ModuleKind::File, map.build_id, map.path), std::move(module));
  return profile;
}

}  // namespace temper::profile
