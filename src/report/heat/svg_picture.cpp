#include <fmt/core.h>

#include <algorithm>

#include "report/heat/grid.h"
#include "report/heat/pictures.h"
#include "support/text.h"

namespace temper::report {
namespace {

constexpr std::array<std::string_view, Bands::kCount> kBandColors{"#3d3580", "#782a8c", "#b5367a",
                                                                  "#ec5f4f", "#fca336", "#fcf4a3"};
constexpr uint64_t kLongestGap = 32;
constexpr uint64_t kRowsOnScreen = 160;
// In pixels.
constexpr uint64_t kCell = 4;
constexpr uint64_t kLeft = 132;
constexpr uint64_t kRight = 132;
constexpr uint64_t kTop = 64;
constexpr uint64_t kLineHeight = 16;
constexpr uint64_t kLegendStep = 160;

// Anything but printable ASCII is spelled out, as XML refuses a file with one bad byte.
std::string xml_text(std::string_view text) {
  std::string out;
  for (const unsigned char byte : text) {
    if (byte == '<' || byte == '>' || byte == '&') {
      out += fmt::format("&#{};", byte);
    } else if (byte < 0x20 || byte >= 0x7f) {
      out += fmt::format("\\x{:02x}", byte);
    } else {
      out += static_cast<char>(byte);
    }
  }
  return out;
}

std::string label(uint64_t x, uint64_t y, std::string_view text, std::string_view anchor) {
  return fmt::format("<text x=\"{}\" y=\"{}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor,
                     xml_text(text));
}

std::string legend(const Bands& bands) {
  std::string out;
  for (size_t band = 0; band < Bands::kCount; ++band) {
    const uint64_t x = kLeft + band * kLegendStep;
    out += fmt::format("<rect x=\"{}\" y=\"38\" width=\"12\" height=\"12\" fill=\"{}\"/>\n", x,
                       kBandColors[band]);
    out += label(x + 18, 48, "up to " + support::with_commas(bands.ceiling(band)), "start");
  }
  return out;
}

// The top of each row, then the bottom of the last.
std::vector<uint64_t> row_positions(const std::vector<Row>& rows) {
  std::vector<uint64_t> tops;
  uint64_t y = kTop;
  for (const Row& row : rows) {
    if (row.follows_gap) y += kLineHeight;
    tops.push_back(std::exchange(y, y + kCell));
  }
  tops.push_back(y);
  return tops;
}

// Addresses go on the left and sections' names on the right, wherever there is room.
std::string row_labels(const std::vector<Row>& rows, const std::vector<uint64_t>& tops,
                       const CodeLayout& layout, uint64_t right_edge) {
  std::string out;
  uint64_t next_address_y = 0;
  uint64_t next_name_y = 0;
  std::string_view named;
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint64_t y = tops[i] + 2 * kCell;
    if (y >= next_address_y || rows[i].follows_gap) {
      out += label(kLeft - 8, y, fmt::format("{:#x}", rows[i].address), "end");
      next_address_y = y + 4 * kLineHeight;
    }
    if (rows[i].buckets.empty() || y < next_name_y) continue;
    const auto section = layout.section_at(rows[i].buckets.back().address);
    const std::string_view name =
        section ? std::string_view(layout.sections[*section].name) : "[unmapped]";
    if (std::exchange(named, name) == name) continue;
    out += label(right_edge + 8, y, name, "start");
    next_name_y = y + kLineHeight;
  }
  return out;
}

// One path for each colour keeps the file small.
std::string cells(const Heatmap& map, const std::vector<Row>& rows,
                  const std::vector<uint64_t>& tops, uint64_t columns) {
  const Bands bands(map);
  std::string background;
  std::array<std::string, Bands::kCount> strokes;
  for (size_t i = 0; i < rows.size(); ++i) {
    const uint64_t y = tops[i] + kCell / 2;
    background += fmt::format("M{} {}h{}", kLeft, y, columns * kCell);
    for (const Bucket& bucket : rows[i].buckets) {
      const uint64_t x = kLeft + (bucket.address - rows[i].address) / map.bucket_size * kCell;
      strokes[bands.of(bucket.count)] += fmt::format("M{} {}h{}", x, y, kCell);
    }
  }
  const auto path = [](std::string_view color, const std::string& lines) {
    return fmt::format("<path stroke=\"{}\" stroke-width=\"{}\" d=\"{}\"/>\n", color, kCell, lines);
  };
  std::string out = path("#1d2029", background);
  for (size_t band = 0; band < Bands::kCount; ++band) out += path(kBandColors[band], strokes[band]);
  return out;
}

}  // namespace

std::string svg_picture(const Heatmap& map, const CodeLayout& layout, uint64_t columns,
                        std::string_view title) {
  const std::vector<Row> rows = rows_of(map, columns, kLongestGap);
  const std::vector<uint64_t> tops = row_positions(rows);
  const uint64_t right_edge = kLeft + columns * kCell;
  const uint64_t width = std::max(right_edge, kLeft + Bands::kCount * kLegendStep) + kRight;
  const std::string heading =
      fmt::format("{}: {} a cell", title, support::human_size(map.bucket_size));
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" "
      "viewBox=\"0 0 {0} {1}\" font-family=\"monospace\" font-size=\"11\" fill=\"#c9ccd6\" "
      "shape-rendering=\"crispEdges\">\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"#101218\"/>\n{2}{3}{4}{5}</svg>\n",
      width, tops.back() + kLineHeight, label(kLeft, 24, heading, "start"), legend(Bands(map)),
      cells(map, rows, tops, columns), row_labels(rows, tops, layout, right_edge));
}

Heatmap fit_to_screen(Heatmap map, uint64_t columns) {
  constexpr uint64_t kLargestBucket = uint64_t{1} << 30;
  while (map.bucket_size < kLargestBucket &&
         rows_of(map, columns, kLongestGap).size() > kRowsOnScreen) {
    map = map.coarsened(2 * map.bucket_size);
  }
  return map;
}

}  // namespace temper::report
