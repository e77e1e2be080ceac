#pragma once

// Block order and function order are both found by the same greedy search: start with every node
// as a chain of its own, and keep joining the two chains whose joining gains most. They differ in
// how a joining is scored, which a Scorer supplies.

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>
#include <vector>

namespace temper::passes {

struct LayoutNode {
  uint32_t size = 1;
  double heat = 0;  // executed bytes
};

struct LayoutArc {
  uint32_t from = 0;
  uint32_t to = 0;
  double count = 0;
  // What falling through along the arc is worth, for each time it is taken.
  float fall_through_value = 0;
};

// Most lists stay this short, and allocating them would take longer than the search.
using Indexes = absl::InlinedVector<uint32_t, 4>;

struct Chain {
  Indexes nodes;
  Indexes inner_arcs;
  uint64_t size = 0;
  double heat = 0;

  double density() const { return heat / static_cast<double>(size); }
};

// The host chain is cut before node `cut` into a head and a tail; the guest stays whole.
struct Joining {
  enum class Shape : uint8_t { HeadGuestTail, GuestTailHead, TailHeadGuest };

  uint32_t host = 0;
  uint32_t guest = 0;
  uint32_t cut = 0;
  Shape shape = Shape::HeadGuestTail;
  double gain = 0;
};

// The state of the search. A chain has the index of one of its nodes.
struct Chains {
  struct Place {
    uint32_t chain = 0;
    uint32_t position = 0;
    uint64_t offset = 0;
  };

  std::span<const LayoutNode> nodes;
  std::span<const LayoutArc> arcs;
  std::vector<Chain> chains;
  std::vector<Place> places;

  // Where `node` would start if the joining were made.
  uint64_t offset_after(const Joining& joining, uint32_t node) const;
};

class Scorer {
 public:
  virtual ~Scorer() = default;
  // The best way to join chains `a` and `b`, between which `arcs` run. No gain means not to.
  virtual Joining best_joining(const Chains& state, uint32_t a, uint32_t b,
                               std::span<const uint32_t> arcs) const = 0;
};

// The chains that remain when no joining gains anything, densest first.
std::vector<Chain> build_chains(std::span<const LayoutNode> nodes, std::span<const LayoutArc> arcs,
                                const Scorer& scorer);

inline uint64_t Chains::offset_after(const Joining& joining, uint32_t node) const {
  const Chain& host = chains[joining.host];
  const uint64_t head =
      joining.cut == host.nodes.size() ? host.size : places[host.nodes[joining.cut]].offset;
  const uint64_t guest = chains[joining.guest].size;
  const Place& place = places[node];
  const bool in_guest = place.chain == joining.guest;
  const bool in_head = !in_guest && place.position < joining.cut;
  if (joining.shape == Joining::Shape::HeadGuestTail) {
    return place.offset + (in_guest ? head : in_head ? 0 : guest);
  }
  const bool guest_leads = joining.shape == Joining::Shape::GuestTailHead;
  if (in_guest) return place.offset + (guest_leads ? 0 : host.size);
  return place.offset + (guest_leads ? guest : 0) + (in_head ? host.size : 0) - head;
}

}  // namespace temper::passes
