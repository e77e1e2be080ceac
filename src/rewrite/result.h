#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "cfg/program.h"
#include "rewrite/additions.h"

namespace temper::rewrite {

// Functions for which this is false stay as they are. Called from several threads.
using Selection = std::function<bool(cfg::FunctionId)>;

// What became of one function.
struct Verdict {
  cfg::FunctionId function{};
  double executed = 0;        // instructions, on the profile's scale
  std::string_view obstacle;  // why it was left alone; empty if it was copied
};

struct Result {
  // Has no code if nothing could be copied.
  Additions additions;
  std::vector<Verdict> verdicts;

  double executed() const {
    double sum = 0;
    for (const Verdict& verdict : verdicts) sum += verdict.executed;
    return sum;
  }
};

}  // namespace temper::rewrite
