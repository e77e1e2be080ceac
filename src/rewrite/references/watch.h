#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "cfg/graph.h"

namespace temper::rewrite {

// One bit for each address in a span.
class AddressSet {
 public:
  explicit AddressSet(support::AddressRange span) : span_(span), words_(span.size() / 64 + 1) {}

  void add(support::AddressRange range);
  bool has(uint64_t address) const {
    const uint64_t bit = std::min(address - span_.begin, span_.size());
    return (words_[bit / 64] >> bit % 64 & 1) != 0;
  }

 private:
  support::AddressRange span_;
  std::vector<uint64_t> words_;
};

// The functions whose references are wanted, in a form that a scan can ask about at every byte.
class Watch {
 public:
  Watch(const cfg::Program& program, std::span<const cfg::Graph* const> graphs);

  // Whether a graph holds the code there, so that it need not be scanned raw.
  bool is_decoded(uint64_t address) const { return bodies_.has(address); }
  // In one of the functions, or in the padding after it that a patch could spill into.
  bool covers(uint64_t address) const { return covered_.has(address); }
  bool is_entry(uint64_t address) const { return entries_.has(address); }
  // Whether it matters that control or a pointer leads there. At an entry it does not, unless the
  // entry is a guess that such a reference would bear out.
  bool wants(uint64_t address) const {
    return covers(address) && (!is_entry(address) || is_guessed(address));
  }

  const cfg::Program& program;
  const std::span<const cfg::Graph* const> graphs;

 private:
  bool is_guessed(uint64_t entry) const { return std::ranges::binary_search(guessed_, entry); }

  AddressSet bodies_;
  AddressSet covered_;
  AddressSet entries_;
  std::vector<uint64_t> guessed_;
};

// The addresses of all functions, and a little more.
support::AddressRange span_of(const cfg::Program& program);

}  // namespace temper::rewrite
