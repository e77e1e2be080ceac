#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cfg/program.h"
#include "cli/command.h"

namespace temper::cli {

// The options that choose functions: --only and --skip.
class FunctionFilter {
 public:
  void declare(Arguments& arguments);
  // Fails if a pattern matches no function, since a mistyped --skip would protect nothing.
  std::function<bool(cfg::FunctionId)> select(const cfg::Program& program) const;

 private:
  std::vector<std::string> only_;
  std::vector<std::string> skip_;
};

}  // namespace temper::cli
