#pragma once

#include <string>
#include <string_view>

#include "report/heat/heat.h"

namespace temper::report {

struct TextPictureOptions {
  uint64_t columns = 256;
  bool lists_sections = false;
  bool colored = true;
};

// In llvm-bolt-heatmap's format.
std::string text_picture(const Heatmap& map, const CodeLayout& layout,
                         const TextPictureOptions& options);

std::string svg_picture(const Heatmap& map, const CodeLayout& layout, uint64_t columns,
                        std::string_view title);

// `map` with its buckets doubled in size until its SVG picture fits a screen.
Heatmap fit_to_screen(Heatmap map, uint64_t columns);

}  // namespace temper::report
