#include <fmt/core.h>

#include "report/heat/grid.h"
#include "report/heat/pictures.h"
#include "support/text.h"

namespace temper::report {
namespace {

enum class Color : char { Red = '1', Green = '2', Yellow = '3', Cyan = '6', White = '7' };
constexpr std::array<Color, Bands::kCount> kBandColors{Color::White, Color::White,  Color::Cyan,
                                                       Color::Green, Color::Yellow, Color::Red};
constexpr uint64_t kLongestGap = 32;
constexpr char kNoSection = 'o';

char section_letter(size_t index) { return static_cast<char>('a' + index % 26); }
char upper_case(char letter) { return static_cast<char>(letter - 'a' + 'A'); }

class TextPicture {
 public:
  TextPicture(const Heatmap& map, const CodeLayout& layout, const TextPictureOptions& options)
      : map_(map),
        layout_(layout),
        options_(options),
        bands_(map),
        address_digits_(!map.buckets.empty() && map.buckets.back().address > UINT32_MAX ? 16 : 8) {}

  std::string draw() && {
    if (options_.colored) out_ += "\033[0;37;40m";
    draw_legend();
    if (options_.lists_sections) list_sections();
    for (int digit = 4; digit >= 0; --digit) draw_ruler(digit);
    for (const Row& row : rows_of(map_, options_.columns, kLongestGap)) draw_row(row);
    if (options_.colored) out_ += "\033[0m";
    return std::move(out_);
  }

 private:
  void draw_legend() {
    out_ += "Legend:\n\nRanges:\n";
    for (size_t band = 0; band < Bands::kCount; ++band) {
      out_ += "  ";
      draw_cell(band, kNoSection);
      set_color(Color::White);
      out_ += fmt::format(" : ({}, {}]\n", bands_.floor(band), bands_.ceiling(band));
    }
  }

  void list_sections() {
    out_ += "\nSections:\n";
    for (size_t index = 0; const NamedRange& section : layout_.sections) {
      const char letter = section_letter(index++);
      out_ += fmt::format("  {}/{} : {:<10} {}-{}\n", letter, upper_case(letter),
                          support::printable(section.name), hex(section.range.begin),
                          hex(section.range.end));
    }
    out_ += '\n';
  }

  // One hex digit of each column's offset, wherever it changes.
  void draw_ruler(int digit) {
    out_.append(hex(0).size() + 2, ' ');
    char previous = ' ';
    for (uint64_t column = 0; column < options_.columns; ++column) {
      const char shown = "0123456789abcdef"[column * map_.bucket_size >> 4 * digit & 0xf];
      out_ += std::exchange(previous, shown) == shown ? ' ' : shown;
    }
    out_ += '\n';
  }

  void draw_row(const Row& row) {
    if (row.follows_gap) out_ += '\n';
    out_ += hex(row.address) + ": ";
    uint64_t next_column = 0;
    for (const Bucket& bucket : row.buckets) {
      const uint64_t column = (bucket.address - row.address) / map_.bucket_size;
      if (column > next_column) draw_empty(column - next_column);
      const std::optional<size_t> section = layout_.section_at(bucket.address);
      draw_cell(bands_.of(bucket.count), section ? section_letter(*section) : kNoSection);
      next_column = column + 1;
    }
    draw_empty(options_.columns - next_column);
    out_ += '\n';
  }

  void draw_cell(size_t band, char letter) {
    set_color(kBandColors[band]);
    out_ += band == 0 ? letter : upper_case(letter);
  }

  void draw_empty(uint64_t cells) {
    set_color(Color::White);
    out_.append(cells, '.');
  }

  void set_color(Color color) {
    if (!options_.colored || std::exchange(color_, color) == color) return;
    out_ += {'\033', '[', '3', static_cast<char>(color), 'm'};
  }

  std::string hex(uint64_t address) const {
    return fmt::format("0x{:0{}x}", address, address_digits_);
  }

  const Heatmap& map_;
  const CodeLayout& layout_;
  TextPictureOptions options_;
  Bands bands_;
  int address_digits_;
  Color color_ = Color::White;
  std::string out_;
};

}  // namespace

std::string text_picture(const Heatmap& map, const CodeLayout& layout,
                         const TextPictureOptions& options) {
  return TextPicture(map, layout, options).draw();
}

}  // namespace temper::report
