#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

#include "support/progress.h"

namespace temper::cli {

// The only writer to the terminal: results to stdout, everything else to stderr.
class Console : public support::Progress {
 public:
  Console();
  ~Console() override;

  // Writes a result as it is. Names from files go through support::printable first.
  void print(std::string_view text);
  // Each writes one line to stderr, with control characters escaped.
  void note(std::string_view line);
  void warn(std::string_view line);
  void error(std::string_view line);

  // Whether results may be coloured: stdout is a terminal and NO_COLOR is unset or empty.
  bool colors_results() const;
  bool colors_allowed() const { return colors_allowed_; }

  // A bar appears on a terminal once a task has taken a second.
  void begin(std::string_view task, uint64_t total) override;
  void advance(uint64_t amount) override;

 private:
  void diagnose(std::string_view label, std::string_view color, std::string_view line);
  void erase_bar();

  bool colors_allowed_;
  bool stderr_is_terminal_;
  std::mutex bar_mutex_;
  std::string task_;
  uint64_t total_ = 0;
  std::atomic<uint64_t> done_ = 0;
  std::chrono::steady_clock::time_point next_draw_;
  bool bar_is_drawn_ = false;
};

}  // namespace temper::cli
