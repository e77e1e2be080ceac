#include "report/heat/heat.h"

#include <algorithm>

#include "elf/symbols.h"

namespace temper::report {
namespace {

// Straight-line code is never this long: such a range comes from a gap in the trace.
constexpr uint64_t kLongestRange = 64 * uint64_t{1024};
constexpr uint64_t kKernelSpace = 0xffff800000000000;

support::AddressRange find_hot_text(const elf::Binary& binary) {
  support::AddressRange range;
  for (const uint32_t table : {SHT_DYNSYM, SHT_SYMTAB}) {
    for (const elf::Symbol& symbol : elf::read_symbols(binary, table)) {
      if (symbol.name == "__hot_start") range.begin = symbol.address;
      if (symbol.name == "__hot_end") range.end = symbol.address;
    }
  }
  return range.begin != 0 && range.begin < range.end ? range : support::AddressRange{};
}

// Sorts by address and sums the counts of each.
void combine(std::vector<Bucket>& buckets) {
  if (!std::ranges::is_sorted(buckets, {}, &Bucket::address)) {
    std::ranges::sort(buckets, {}, &Bucket::address);
  }
  size_t kept = 0;
  for (const Bucket& bucket : buckets) {
    if (kept != 0 && buckets[kept - 1].address == bucket.address) {
      buckets[kept - 1].count += bucket.count;
    } else {
      buckets[kept++] = bucket;
    }
  }
  buckets.resize(kept);
}

Heatmap to_heatmap(std::vector<Bucket> buckets, uint64_t size) {
  for (Bucket& bucket : buckets) bucket.address = support::align_down(bucket.address, size);
  combine(buckets);
  return {size, std::move(buckets)};
}

class Counter {
 public:
  // A bucket is divided at each of `cuts`, which are sorted and start with 0.
  Counter(const HeatOptions& options, std::vector<uint64_t> cuts)
      : options_(options), cuts_(std::move(cuts)) {}

  void add(const profile::BinaryCounts& counts) {
    for (const auto& range : counts.ranges) add(range.first, range.last, range.count);
    for (const auto& sample : counts.samples) add(sample.address, sample.address, sample.count);
    for (const auto& end : counts.loose_ends) add(end.address, end.address, end.count);
  }
  std::vector<Bucket> pieces() && {
    add_later_buckets();
    combine(pieces_);
    return std::move(pieces_);
  }
  uint64_t invalid_ranges() const { return invalid_ranges_; }

 private:
  // A range adds its whole count to every bucket that it touches.
  void add(uint64_t first, uint64_t last, uint64_t count) {
    if (first > last || last - first > kLongestRange) {
      ++invalid_ranges_;
      return;
    }
    first = std::max(first, options_.min_address.value_or(0));
    last = std::min(last, options_.max_address);
    if (first > last || count == 0) return;
    const uint64_t size = options_.bucket_size;
    const uint64_t cut = std::ranges::upper_bound(cuts_, first)[-1];
    add_piece(std::max(support::align_down(first, size), cut), count);
    if (first / size == last / size) return;
    changes_.push_back({support::align_down(first, size), count});
    changes_.push_back({support::align_down(last, size), -count});
  }

  // Visits each bucket once, however many long ranges cross it.
  void add_later_buckets() {
    combine(changes_);
    uint64_t level = 0;
    for (size_t i = 0; i + 1 < changes_.size(); ++i) {
      level += changes_[i].count;
      for (uint64_t at = changes_[i].address; level != 0 && at < changes_[i + 1].address;) {
        add_piece(at += options_.bucket_size, level);
      }
    }
  }

  void add_piece(uint64_t address, uint64_t count) {
    if (pieces_.empty() || pieces_.back().address != address) pieces_.push_back({address});
    pieces_.back().count += count;
  }

  HeatOptions options_;
  std::vector<uint64_t> cuts_;
  std::vector<Bucket> pieces_;
  // How the count of ranges that run on into the next bucket changes here, modulo 2^64.
  std::vector<Bucket> changes_;
  uint64_t invalid_ranges_ = 0;
};

std::vector<uint64_t> cuts_of(const CodeLayout& layout) {
  std::vector<uint64_t> cuts{0, layout.hot_text.begin, layout.hot_text.end};
  for (const NamedRange& section : layout.sections) {
    cuts.insert(cuts.end(), {section.range.begin, section.range.end});
  }
  std::ranges::sort(cuts);
  return cuts;
}

bool is_kernel(const CodeLayout& layout) {
  return !layout.sections.empty() && layout.sections.back().range.begin >= kKernelSpace;
}

}  // namespace

std::optional<size_t> CodeLayout::section_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(
      sections, address, {}, [](const NamedRange& section) { return section.range.begin; });
  if (after == sections.begin() || !after[-1].range.contains(address)) return std::nullopt;
  return after - sections.begin() - 1;
}

CodeLayout code_layout(const elf::Binary& binary) {
  CodeLayout layout{.hot_text = find_hot_text(binary)};
  for (const elf::Section& section : binary.sections()) {
    if (section.is_code()) layout.sections.push_back({std::string(section.name), section.range()});
  }
  if (layout.sections.empty()) {
    for (const Elf64_Phdr& segment : binary.segments()) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      layout.sections.push_back({"[code]", {segment.p_vaddr, segment.p_vaddr + segment.p_memsz}});
    }
  }
  std::erase_if(layout.sections,
                [](const NamedRange& section) { return section.range.end <= section.range.begin; });
  std::ranges::sort(layout.sections, {},
                    [](const NamedRange& section) { return section.range.begin; });
  return layout;
}

uint64_t Heatmap::total() const {
  uint64_t sum = 0;
  for (const Bucket& bucket : buckets) sum += bucket.count;
  return sum;
}

Heatmap Heatmap::coarsened(uint64_t size) const { return to_heatmap(buckets, size); }

Heatmap Heat::own_map() const { return to_heatmap(pieces, map.bucket_size); }

Heat measure_heat(CodeLayout layout, const profile::LoadedProfile& loaded, HeatOptions options) {
  if (!options.min_address && is_kernel(layout)) options.min_address = kKernelSpace;
  // Counted apart, since a run-time address elsewhere can equal a link-time address here.
  Counter own(options, cuts_of(layout));
  Counter outside(options, {0});
  own.add(loaded.counts);
  for (const profile::OutsideCounts& other : loaded.outside) outside.add(other.counts);

  Heat heat{.layout = std::move(layout),
            .invalid_ranges = own.invalid_ranges() + outside.invalid_ranges()};
  heat.pieces = std::move(own).pieces();
  std::vector<Bucket> all = std::move(outside).pieces();
  all.insert(all.begin(), heat.pieces.begin(), heat.pieces.end());
  heat.map = to_heatmap(std::move(all), options.bucket_size);
  std::erase_if(heat.pieces,
                [&](const Bucket& piece) { return !heat.layout.section_at(piece.address); });
  return heat;
}

}  // namespace temper::report
