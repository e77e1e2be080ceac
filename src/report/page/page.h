#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/report.h"

namespace temper::report {

struct PageRun {
  Report report;
  Sources sources;
  // Functions whose graphs go in first, however cold they are.
  std::vector<FunctionHeat> featured;
};

// One self-contained HTML file. With two runs it shows them as before and after.
std::string html_page(std::span<const PageRun> runs, SourceText& sources);

}  // namespace temper::report
