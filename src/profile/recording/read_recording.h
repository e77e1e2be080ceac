#pragma once

#include <functional>
#include <optional>

#include "elf/binary.h"
#include "perf/byte_stream.h"
#include "profile/options.h"
#include "profile/profile.h"
#include "support/progress.h"

namespace temper::profile {

// The binary behind a module, if it is at hand.
using CodeFinder = std::function<std::optional<elf::Binary>(const ModuleKey&, const Module&)>;

// Counts a perf.data file or pipe. `find_code` serves ReadOptions::simulate_predictor.
Profile read_recording(perf::ByteStream bytes, const ReadOptions& options,
                       const CodeFinder& find_code, support::Progress& progress,
                       std::vector<std::string>& warnings);

}  // namespace temper::profile
