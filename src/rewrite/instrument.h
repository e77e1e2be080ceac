#pragma once

#include <string>

#include "rewrite/result.h"
#include "support/progress.h"

namespace temper::rewrite {

struct InstrumentOptions {
  // Where counts go unless TEMPER_COUNTS is set; absolute.
  std::string default_folder;
  bool mispredicts = false;
};

struct Instrumented : Result {
  // Copied functions that can also be run without being counted.
  std::vector<cfg::FunctionId> partial;
};

// Copies every function, with counters.
Instrumented instrument(const cfg::Program& program, const InstrumentOptions& options,
                        const Selection& selection, support::Progress& progress);

}  // namespace temper::rewrite
