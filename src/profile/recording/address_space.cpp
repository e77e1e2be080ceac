// A persistent treap: a change copies only the path to it. A JIT that maps a file for each
// function makes tens of thousands of changes between samples, too many to copy a whole list for.
#include "profile/recording/address_space.h"

#include <absl/hash/hash.h>

#include <utility>

namespace temper::profile {

struct AddressSpace::Node {
  Mapping mapping;
  std::shared_ptr<const Node> left;
  std::shared_ptr<const Node> right;

  size_t priority() const { return absl::Hash<uint64_t>()(mapping.start); }
};

namespace {

using Tree = std::shared_ptr<const AddressSpace::Node>;

Tree make(const Mapping& mapping, Tree left = {}, Tree right = {}) {
  return std::make_shared<const AddressSpace::Node>(
      AddressSpace::Node{mapping, std::move(left), std::move(right)});
}

Tree join(const Tree& low, const Tree& high) {
  if (!low || !high) return low ? low : high;
  return low->priority() > high->priority()
             ? make(low->mapping, low->left, join(low->right, high))
             : make(high->mapping, join(low, high->left), high->right);
}

// The mappings that start below `address`, and the rest.
std::pair<Tree, Tree> split(const Tree& tree, uint64_t address) {
  if (!tree) return {};
  if (tree->mapping.start < address) {
    auto [low, high] = split(tree->right, address);
    return {make(tree->mapping, tree->left, std::move(low)), std::move(high)};
  }
  auto [low, high] = split(tree->left, address);
  return {std::move(low), make(tree->mapping, std::move(high), tree->right)};
}

}  // namespace

void AddressSpace::map(const Mapping& mapping) {
  // Mappings that the new one covers only in part are taken out, and their stubs put back.
  Tree middle = make(mapping);
  uint64_t from = mapping.start;
  if (const Mapping* old = find(mapping.start); old != nullptr && old->start < mapping.start) {
    middle = join(make({old->start, mapping.start - old->start, old->location}), middle);
    from = old->start;
  }
  if (const Mapping* old = find(mapping.end()); old != nullptr && old->start < mapping.end()) {
    middle = join(
        middle, make({mapping.end(), old->end() - mapping.end(), old->location_of(mapping.end())}));
  }
  const auto [low, rest] = split(root_, from);
  root_ = join(join(low, middle), split(rest, mapping.end()).second);
}

const Mapping* AddressSpace::find(uint64_t address) const {
  const Node* node = root_.get();
  while (node != nullptr && !node->mapping.contains(address)) {
    node = (address < node->mapping.start ? node->left : node->right).get();
  }
  return node == nullptr ? nullptr : &node->mapping;
}

const Mapping* AddressSpace::find_reaching(uint64_t address) const {
  const Mapping* found = nullptr;
  for (const Node* node = root_.get(); node != nullptr;) {
    const bool reaches = node->mapping.end() >= address;
    if (reaches) found = &node->mapping;
    node = (reaches ? node->left : node->right).get();
  }
  return found;
}

}  // namespace temper::profile
