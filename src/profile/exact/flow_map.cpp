#include "profile/exact/flow_map.h"

#include <algorithm>
#include <utility>

namespace temper::profile {
namespace {

// An arc's first number holds these, and above them its count of transfers.
constexpr uint64_t kIsCounted = 1;
constexpr uint64_t kHasCode = 2;
constexpr uint64_t kFromOutside = 4;
constexpr uint64_t kToOutside = 8;
constexpr unsigned kFlagBits = 4;

// A transfer's kind takes the low bits of the number that holds its source.
enum TransferKind : uint8_t { kDirect, kLeaving, kUnknown };
constexpr int kKindCount = 4;

// Neighbouring arcs have neighbouring nodes and addresses, so each is stored as a difference.
struct Previous {
  uint64_t value = 0;

  int64_t step_to(uint64_t next) { return static_cast<int64_t>(next - std::exchange(value, next)); }
  uint64_t step_by(int64_t difference) { return value += difference; }
};

}  // namespace

size_t FlowMap::indirect_count() const {
  return std::ranges::count(transfers, Transfer::kIndirect, &Transfer::to);
}

size_t FlowMap::slot_count() const {
  return std::ranges::count(arcs, true, &FlowArc::is_counted) + indirect_count() +
         2 * predicted.size();
}

void write_flow_map(support::Writer& out, const FlowMap& map) {
  Previous node;
  Previous address;
  out.uleb(map.regions.size());
  for (const support::AddressRange region : map.regions) {
    out.sleb(address.step_to(region.begin));
    out.uleb(region.size());
  }
  out.uleb(map.node_count);
  out.uleb(map.arcs.size());
  std::span<const Transfer> transfers = map.transfers;
  for (uint32_t index = 0; index < map.arcs.size(); ++index) {
    const FlowArc& arc = map.arcs[index];
    size_t count = 0;
    while (count < transfers.size() && transfers[count].arc == index) ++count;
    out.uleb(count << kFlagBits | (arc.is_counted ? kIsCounted : 0) |
             (arc.first != 0 ? kHasCode : 0) | (arc.from == 0 ? kFromOutside : 0) |
             (arc.to == 0 ? kToOutside : 0));
    if (arc.from != 0) out.sleb(node.step_to(arc.from));
    if (arc.to != 0) out.sleb(static_cast<int64_t>(arc.to - node.value));
    if (arc.first != 0) {
      out.sleb(address.step_to(arc.first));
      out.sleb(address.step_to(arc.last));
    }
    for (const Transfer& transfer :
         std::exchange(transfers, transfers.subspan(count)).first(count)) {
      const TransferKind kind = transfer.to == kOutside              ? kLeaving
                                : transfer.to == Transfer::kIndirect ? kUnknown
                                                                     : kDirect;
      out.sleb(address.step_to(transfer.from) * kKindCount + kind);
      if (kind == kDirect) out.sleb(static_cast<int64_t>(transfer.to - transfer.from));
    }
  }
  out.uleb(map.predicted.size());
  for (const uint64_t branch : map.predicted) out.sleb(address.step_to(branch));
}

FlowMap read_flow_map(support::Reader& in) {
  Previous node;
  Previous address;
  FlowMap map;
  map.regions.resize(in.checked_count(in.uleb(), 2));
  for (support::AddressRange& region : map.regions) {
    region.begin = address.step_by(in.sleb());
    region.end = region.begin + in.uleb();
  }
  map.node_count = in.checked_count(in.uleb(), 1);
  map.arcs.resize(in.checked_count(in.uleb(), 1));
  for (uint32_t index = 0; index < map.arcs.size(); ++index) {
    FlowArc& arc = map.arcs[index];
    const uint64_t flags = in.uleb();
    arc.is_counted = (flags & kIsCounted) != 0;
    if ((flags & kFromOutside) == 0) arc.from = node.step_by(in.sleb());
    if ((flags & kToOutside) == 0) arc.to = node.value + in.sleb();
    if (std::max(arc.from, arc.to) >= map.node_count) in.fail_damaged("an arc leads nowhere");
    if ((flags & kHasCode) != 0) {
      arc.first = address.step_by(in.sleb());
      arc.last = address.step_by(in.sleb());
    }
    for (uint64_t count = flags >> kFlagBits; count != 0; --count) {
      const int64_t number = in.sleb();
      const int64_t kind = number & (kKindCount - 1);
      const uint64_t from = address.step_by((number - kind) / kKindCount);
      const uint64_t to = kind == kDirect    ? from + in.sleb()
                          : kind == kLeaving ? kOutside
                                             : Transfer::kIndirect;
      map.transfers.push_back({index, from, to});
    }
  }
  map.predicted.resize(in.checked_count(in.uleb(), 1));
  for (uint64_t& branch : map.predicted) branch = address.step_by(in.sleb());
  return map;
}

// A leaf of the tree has one unknown arc, which must balance it. Removing the leaf makes another.
std::vector<uint64_t> solve_flow(const FlowMap& map, std::span<const uint64_t> counters) {
  struct Node {
    uint64_t surplus = 0;  // what is known to enter, less what is known to leave
    uint32_t unknown_count = 0;
    uint32_t unknown_arcs = 0;  // their indices, XORed together
  };
  std::vector<Node> nodes(map.node_count);
  std::vector<uint64_t> counts(map.arcs.size());
  const auto set_count = [&](uint32_t index, uint64_t count) {
    counts[index] = count;
    nodes[map.arcs[index].to].surplus += count;
    nodes[map.arcs[index].from].surplus -= count;
  };
  const auto toggle_unknown = [&](uint32_t index, int change) {
    for (const uint32_t end : {map.arcs[index].from, map.arcs[index].to}) {
      nodes[end].unknown_count += change;
      nodes[end].unknown_arcs ^= index;
    }
  };
  auto counter = counters.begin();
  for (uint32_t index = 0; index < map.arcs.size(); ++index) {
    map.arcs[index].is_counted ? set_count(index, *counter++) : toggle_unknown(index, 1);
  }
  for (uint32_t start = 1; start < nodes.size(); ++start) {
    for (uint32_t leaf = start; leaf != FlowMap::kOutsideNode && nodes[leaf].unknown_count == 1;) {
      const uint32_t index = nodes[leaf].unknown_arcs;
      const FlowArc& arc = map.arcs[index];
      toggle_unknown(index, -1);
      set_count(index, arc.from == leaf ? nodes[leaf].surplus : -nodes[leaf].surplus);
      leaf = arc.from == leaf ? arc.to : arc.from;
    }
  }
  for (uint64_t& count : counts) count = std::max<int64_t>(static_cast<int64_t>(count), 0);
  return counts;
}

}  // namespace temper::profile
