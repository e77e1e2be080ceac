#include "source/convert/sightings.h"

#include <algorithm>
#include <memory>

#include "source/convert/markers.h"
#include "source/convert/symbols.h"

namespace temper::source {
namespace {

using cfg::BlockId;
using dwarf::Row;
using dwarf::ScopeId;

constexpr ScopeId kNoScope = support::kNone<ScopeId>;

class BlockReader {
 public:
  explicit BlockReader(const Subject& subject)
      : subject_(subject), function_(subject.function), graph_(subject.function.graph) {
    found_.scopes.resize(subject.scope_count());
    found_.list.reserve(graph_.instructions.size());
    if (subject.is_for_gcc() && has_markers(subject)) {
      markers_ = std::make_unique<MarkerScopes>(subject);
      last_markers_.resize(subject.scope_count());
      find_joins();
    }
  }

  Sightings read() {
    find_scopes();
    for (const BlockId block : graph_.blocks.ids()) read_block(block);
    std::ranges::sort(found_.list, {}, [](const Sighting& s) {
      return std::tie(s.scope, s.position, s.sign, s.column, s.instruction);
    });
    return std::move(found_);
  }

 private:
  void find_joins() {
    support::IdVector<BlockId, uint8_t> is_fallen_into(graph_.blocks.size());
    for (const cfg::Edge& edge : graph_.edges) {
      if (edge.kind == cfg::EdgeKind::FallThrough) is_fallen_into[edge.to] = 1;
    }
    is_join_.resize(graph_.blocks.size());
    for (const cfg::EdgeId id : graph_.edges.ids()) {
      const cfg::Edge& edge = graph_.edges[id];
      if (edge.kind != cfg::EdgeKind::FallThrough && function_.edge_counts[id] != 0) {
        is_join_[edge.to] = is_fallen_into[edge.to];
      }
    }
  }

  void find_scopes() {
    const std::vector<dwarf::ScopeSpan>& spans = subject_.map.spans;
    scopes_.resize(graph_.instructions.size(), kNoScope);
    auto span = spans.end();
    for (const BlockId block : graph_.blocks.ids()) {
      if (starts_region(block)) {
        span = std::ranges::upper_bound(spans, graph_.blocks[block].address, {},
                                        [](const dwarf::ScopeSpan& s) { return s.range.end; });
      }
      for (const isa::Instruction& instruction : graph_.instructions_of(block)) {
        while (span != spans.end() && span->range.end <= instruction.address) ++span;
        if (span == spans.end() || span->range.begin > instruction.address) continue;
        if (!subject_.has(span->innermost)) continue;
        scopes_[&instruction - graph_.instructions.data()] = span->innermost;
        note_use(span->innermost, function_.block_counts[block] * instruction.length);
      }
    }
  }

  // Blocks are in address order, but for the step to a fragment; padding leaves small gaps.
  bool starts_region(BlockId block) const {
    constexpr uint64_t kLargestGap = 64;
    if (block == BlockId{}) return true;
    const cfg::Block& before = (&graph_.blocks[block])[-1];
    return graph_.blocks[block].address - before.range().end > kLargestGap;
  }

  void note_use(ScopeId id, uint64_t bytes) {
    use_of(id).bytes_run += bytes;
    for (; id != kNoScope; id = subject_.map.scopes[id].parent) {
      ScopeUse& use = use_of(id);
      if (use.is_seen && (use.ran || bytes == 0)) break;
      use.is_seen = true;
      use.ran |= bytes != 0;
    }
  }

  ScopeUse& use_of(ScopeId id) { return found_.scopes[subject_.slot(id)]; }

  void read_block(BlockId id) {
    const cfg::Block& block = graph_.blocks[id];
    const std::vector<Row>& rows = subject_.map.rows;
    if (starts_region(id)) row_ = std::ranges::lower_bound(rows, block.address, {}, &Row::address);
    const size_t first_sighting = found_.list.size();
    const Row* last_row = nullptr;
    for (uint32_t i = 0; i < block.instruction_count; ++i) {
      const uint32_t index = block.first_instruction + i;
      const isa::Instruction& instruction = graph_.instructions[index];
      advance_to(instruction.address, id, i);
      if (row_ == rows.begin() || scopes_[index] == kNoScope) continue;
      const Row& row = row_[-1];
      if (instruction.address - row.address >= row.size) continue;
      const std::optional<Sign> sign = sign_of(instruction, row, block);
      if (sign &&
          (sign != Sign::Code || &row != last_row || scopes_[index] != scopes_[index - 1])) {
        add(scopes_[index], row, *sign, id, index);
        last_row = &row;
      }
    }
    if (markers_ && is_join_[id] != 0) drop_doubtful_markers(block, first_sighting);
  }

  // Moves past the rows up to the block's instruction number `next`, noting the markers there.
  void advance_to(uint64_t address, BlockId id, uint32_t next) {
    const cfg::Block& block = graph_.blocks[id];
    for (uint32_t view = 0; row_ != subject_.map.rows.end() && row_->address <= address; ++row_) {
      if (!markers_ || row_->address != address) continue;
      if (row_->is_statement) {
        const auto scopes =
            std::span(scopes_).subspan(block.first_instruction, block.instruction_count);
        const ScopeId scope = markers_->find(*row_, view, scopes, next);
        if (scope != kNoScope && !continues_macro(scope, *row_, id)) {
          note_use(scope, 0);
          add(scope, *row_, Sign::Marker, id, block.first_instruction + next);
        }
      }
      ++view;
    }
  }

  // All statements of a macro have the location of its use, and count as one.
  bool continues_macro(ScopeId scope, const Row& marker, BlockId block) {
    const auto place = std::tuple(block, marker.location.line, marker.location.column);
    return std::exchange(last_markers_[subject_.slot(scope)], place) == place;
  }

  std::optional<Sign> sign_of(const isa::Instruction& instruction, const Row& row,
                              const cfg::Block& block) const {
    const bool is_tail_call =
        instruction.is_branch() && block.exits && !calls_at(function_, instruction.address).empty();
    if (instruction.is_call() || is_tail_call) return Sign::Call;
    if (instruction.role == isa::Role::Padding || is_left_over(row, block)) return std::nullopt;
    const bool is_choice = instruction.flow == isa::Flow::ConditionalJump ||
                           instruction.flow == isa::Flow::IndirectJump;
    return is_choice ? Sign::Branch : Sign::Code;
  }

  // GCC leaves code that has no line under the line of whatever comes before it in the file.
  bool is_left_over(const Row& row, const cfg::Block& block) const {
    if (!markers_ || row.address > block.address) return false;
    if (row.address < block.address) return true;
    if (row.is_statement || &row == subject_.map.rows.data()) return false;
    const Row& before = (&row)[-1];
    return before.address < row.address && before.location.line == row.location.line &&
           before.location.column == row.location.column;
  }

  // Markers at a label may stand before it, and so belong to the block that falls into this one.
  // The first whose statement has code in this block shows where the label is.
  void drop_doubtful_markers(const cfg::Block& block, size_t first) {
    const auto begin = found_.list.begin() + first;
    const auto end = found_.list.end();
    const auto is_sure = [&](const Sighting& marker) {
      if (marker.sign != Sign::Marker || marker.instruction != block.first_instruction) return true;
      return std::any_of(begin, end, [&](const Sighting& code) {
        return code.sign != Sign::Marker && is_code_of(marker, code);
      });
    };
    found_.list.erase(begin, std::find_if(begin, end, is_sure));
  }

  bool is_code_of(const Sighting& marker, const Sighting& code) const {
    uint32_t line = code.position.line;
    for (ScopeId id = code.scope; id != marker.scope; id = subject_.map.scopes[id].parent) {
      const dwarf::Scope& scope = subject_.map.scopes[id];
      if (!scope.is_inlined()) return false;
      line = scope.call.line - subject_.routine_of(scope.parent).line;
    }
    // The marker on line 0 is that of a whole inlined call.
    return marker.position.line == line || marker.position.line == 0;
  }

  void add(ScopeId scope, const Row& row, Sign sign, BlockId block, uint32_t instruction) {
    // GCC inlines small functions whatever their counts. Clang never looks inside a cold call.
    if (!use_of(scope).ran && !subject_.is_for_gcc()) return;
    const std::optional<Position> position = subject_.position(row.location, scope);
    if (!position) return;
    const Discriminator parts = subject_.unpack(row.location.discriminator);
    found_.list.push_back({scope, *position, sign, row.location.column, block, instruction,
                           static_cast<uint16_t>(parts.multiplicity),
                           static_cast<uint16_t>(parts.copy)});
  }

  const Subject& subject_;
  const profile::CountedFunction& function_;
  const cfg::Graph& graph_;
  std::unique_ptr<MarkerScopes> markers_;
  std::vector<std::tuple<BlockId, uint32_t, uint32_t>> last_markers_;  // of each scope
  support::IdVector<BlockId, uint8_t> is_join_;  // both fallen into and jumped to
  std::vector<ScopeId> scopes_;                  // of each instruction
  std::vector<Row>::const_iterator row_;         // the first not yet passed
  Sightings found_;
};

}  // namespace

Sightings find_sightings(const Subject& subject) { return BlockReader(subject).read(); }

}  // namespace temper::source
