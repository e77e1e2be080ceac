#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "passes/pipeline.h"

namespace temper::cli {

// The options that choose passes: --disable and --enable.
class PassSwitches {
 public:
  void declare(Arguments& arguments);
  passes::PassSet chosen() const;

 private:
  std::vector<std::string> disabled_;
  std::vector<std::string> enabled_;
};

}  // namespace temper::cli
