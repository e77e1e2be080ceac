#include "cli/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "support/output_file.h"
#include "support/text.h"

namespace temper::cli {
namespace {

using namespace std::chrono_literals;

bool no_color_is_set() {
  const char* value = std::getenv("NO_COLOR");
  return value != nullptr && *value != '\0';
}

void write_to_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

Console::Console()
    : colors_allowed_(!no_color_is_set()), stderr_is_terminal_(isatty(STDERR_FILENO) != 0) {}

Console::~Console() { erase_bar(); }

void Console::print(std::string_view text) {
  erase_bar();
  support::write_atomically("-", text);
}

void Console::note(std::string_view line) {
  erase_bar();
  write_to_stderr(support::printable(line) + '\n');
}

void Console::warn(std::string_view line) { diagnose("warning:", "33", line); }

void Console::error(std::string_view line) { diagnose("error:", "31", line); }

void Console::diagnose(std::string_view label, std::string_view color, std::string_view line) {
  erase_bar();
  const std::string shown = colors_allowed_ && stderr_is_terminal_
                                ? fmt::format("\033[1;{}m{}\033[0m", color, label)
                                : std::string(label);
  write_to_stderr(fmt::format("temper: {} {}\n", shown, support::printable(line)));
}

bool Console::colors_results() const { return colors_allowed_ && isatty(STDOUT_FILENO) != 0; }

void Console::begin(std::string_view task, uint64_t total) {
  erase_bar();
  task_ = support::printable(task);
  total_ = total;
  done_ = 0;
  next_draw_ = std::chrono::steady_clock::now() + 1s;
}

void Console::advance(uint64_t amount) {
  if (!stderr_is_terminal_) return;
  const uint64_t done = done_ += amount;
  const std::unique_lock lock(bar_mutex_, std::try_to_lock);
  const auto now = std::chrono::steady_clock::now();
  if (!lock || now < next_draw_) return;
  next_draw_ = now + 100ms;
  bar_is_drawn_ = true;
  if (total_ == 0) {
    write_to_stderr(fmt::format("\r{} {}\033[K", task_, support::with_commas(done)));
    return;
  }
  constexpr size_t kWidth = 30;
  const double share = std::min(1.0, support::ratio(done, total_));
  const std::string filled(static_cast<size_t>(share * kWidth), '#');
  write_to_stderr(fmt::format("\r{} [{:<{}}] {:3.0f}%\033[K", task_, filled, kWidth, share * 100));
}

void Console::erase_bar() {
  if (std::exchange(bar_is_drawn_, false)) write_to_stderr("\r\033[K");
}

}  // namespace temper::cli
