#include "passes/chains.h"

#include <algorithm>
#include <queue>
#include <tuple>

namespace temper::passes {
namespace {

constexpr double kLeastGain = 1e-8;

// All the arcs between two chains.
struct Bond {
  uint32_t a = 0;
  uint32_t b = 0;
  Indexes arcs;       // empty once the bond is gone
  double queued = 0;  // the gain of its candidate, which is never less than best.gain
  Joining best;

  uint32_t other(uint32_t chain) const { return chain == a ? b : a; }
};

struct Candidate {
  double gain;
  uint32_t bond;

  // Ties go to the earlier bond, which keeps the input order where counts say nothing.
  bool operator<(const Candidate& rhs) const {
    return std::tie(gain, rhs.bond) < std::tie(rhs.gain, bond);
  }
};

void append(Indexes& to, std::span<const uint32_t> more) {
  to.insert(to.end(), more.begin(), more.end());
}

class Search {
 public:
  Search(std::span<const LayoutNode> nodes, std::span<const LayoutArc> arcs, const Scorer& scorer)
      : scorer_(scorer),
        state_{nodes, arcs},
        bonds_of_(nodes.size()),
        bond_to_(nodes.size(), kNoBond) {
    state_.chains.reserve(nodes.size());
    state_.places.reserve(nodes.size());
    for (uint32_t node = 0; node < nodes.size(); ++node) {
      state_.chains.push_back({{node}, {}, nodes[node].size, nodes[node].heat});
      state_.places.push_back({node});
    }
    make_bonds();
  }

  std::vector<Chain> run() && {
    for (uint32_t bond = 0; bond < bonds_.size(); ++bond) evaluate(bond);
    while (!candidates_.empty()) {
      const Candidate top = candidates_.top();
      candidates_.pop();
      Bond& bond = bonds_[top.bond];
      if (bond.queued != top.gain || bond.arcs.empty()) continue;
      if (bond.best.gain < top.gain) {
        bond.queued = 0;
        enqueue(top.bond);
        continue;
      }
      const Joining joining = bond.best;
      append(state_.chains[joining.host].inner_arcs, bond.arcs);
      bond.arcs.clear();
      join_nodes(joining);
      join_bonds(joining.host, joining.guest);
    }
    std::erase_if(state_.chains, [](const Chain& chain) { return chain.nodes.empty(); });
    std::ranges::stable_sort(state_.chains, std::greater(), &Chain::density);
    return std::move(state_.chains);
  }

 private:
  static constexpr uint32_t kNoBond = UINT32_MAX;

  void make_bonds() {
    std::vector<std::tuple<uint32_t, uint32_t, uint32_t>> pairs;
    for (uint32_t arc = 0; arc < state_.arcs.size(); ++arc) {
      const auto [low, high] = std::minmax(state_.arcs[arc].from, state_.arcs[arc].to);
      if (low != high) pairs.emplace_back(low, high, arc);
    }
    std::ranges::sort(pairs);
    bonds_.reserve(pairs.size());
    for (const auto& [a, b, arc] : pairs) {
      if (bonds_.empty() || bonds_.back().a != a || bonds_.back().b != b) {
        bonds_of_[a].push_back(bonds_.size());
        bonds_of_[b].push_back(bonds_.size());
        bonds_.push_back({a, b});
      }
      bonds_.back().arcs.push_back(arc);
    }
  }

  void evaluate(uint32_t index) {
    Bond& bond = bonds_[index];
    bond.best = scorer_.best_joining(state_, bond.a, bond.b, bond.arcs);
    enqueue(index);
  }

  // Gains mostly fall as chains grow, and a fall can wait until the candidate comes to the top.
  void enqueue(uint32_t index) {
    Bond& bond = bonds_[index];
    if (bond.best.gain <= std::max(kLeastGain, bond.queued)) return;
    bond.queued = bond.best.gain;
    candidates_.push({bond.queued, index});
  }

  void join_nodes(const Joining& joining) {
    Chain& host = state_.chains[joining.host];
    const Chain guest = std::move(state_.chains[joining.guest]);
    state_.chains[joining.guest] = {};
    auto place = host.nodes.begin() + joining.cut;
    if (joining.shape != Joining::Shape::HeadGuestTail) {
      std::ranges::rotate(host.nodes, place);
      place =
          joining.shape == Joining::Shape::GuestTailHead ? host.nodes.begin() : host.nodes.end();
    }
    host.nodes.insert(place, guest.nodes.begin(), guest.nodes.end());
    append(host.inner_arcs, guest.inner_arcs);
    host.heat += guest.heat;
    host.size = 0;
    for (uint32_t position = 0; position < host.nodes.size(); ++position) {
      state_.places[host.nodes[position]] = {joining.host, position, host.size};
      host.size += state_.nodes[host.nodes[position]].size;
    }
  }

  void join_bonds(uint32_t host, uint32_t guest) {
    Indexes& kept = bonds_of_[host];
    const auto is_gone = [&](uint32_t bond) { return bonds_[bond].arcs.empty(); };
    kept.erase(std::remove_if(kept.begin(), kept.end(), is_gone), kept.end());
    for (const uint32_t bond : kept) bond_to_[bonds_[bond].other(host)] = bond;
    for (const uint32_t index : bonds_of_[guest]) {
      Bond& bond = bonds_[index];
      if (bond.arcs.empty()) continue;
      if (const uint32_t existing = bond_to_[bond.other(guest)]; existing != kNoBond) {
        append(bonds_[existing].arcs, bond.arcs);
        bond.arcs.clear();
      } else {
        (bond.a == guest ? bond.a : bond.b) = host;
        kept.push_back(index);
      }
    }
    bonds_of_[guest] = {};
    for (const uint32_t bond : kept) {
      bond_to_[bonds_[bond].other(host)] = kNoBond;
      evaluate(bond);
    }
  }

  const Scorer& scorer_;
  Chains state_;
  std::vector<Bond> bonds_;
  std::vector<Indexes> bonds_of_;
  std::vector<uint32_t> bond_to_;  // scratch, by chain
  std::priority_queue<Candidate> candidates_;
};

}  // namespace

std::vector<Chain> build_chains(std::span<const LayoutNode> nodes, std::span<const LayoutArc> arcs,
                                const Scorer& scorer) {
  return Search(nodes, arcs, scorer).run();
}

}  // namespace temper::passes
