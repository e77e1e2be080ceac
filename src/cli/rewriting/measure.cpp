#include "cli/rewriting/measure.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "support/error.h"
#include "support/output_file.h"

namespace temper::cli {
namespace {

namespace fs = std::filesystem;

constexpr double kSeconds = 20;
// Fewer than six cannot give a median's 95% interval.
constexpr double kFewestRounds = 8;
constexpr double kMostRounds = 200;

// How a file came into the page cache affects its speed, so both binaries are copied alike.
class Copies {
 public:
  Copies() : folder_(fs::temp_directory_path() / "temper-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) support::fail_on_file(folder_, "create");
  }
  Copies(const Copies&) = delete;
  Copies& operator=(const Copies&) = delete;
  ~Copies() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  std::string add(std::string_view name, support::Bytes contents) const {
    std::string path = fs::path(folder_) / name;
    support::OutputFile file(path);
    file.write(contents);
    file.set_mode(0755);
    fdatasync(file.descriptor());
    posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
    file.commit();
    return path;
  }

 private:
  std::string folder_;
};

// How many of `count` sorted values lie below their median's 95% interval, by the sign test.
size_t values_below_interval(size_t count) {
  double chance = std::ldexp(1.0, -static_cast<int>(count));
  double tail = chance;
  for (size_t below = 0;; ++below) {
    chance *= static_cast<double>(count - below) / static_cast<double>(below + 1);
    tail += chance;
    if (tail > 0.025) return below;
  }
}

std::string verdict(std::vector<double> ratios) {
  std::ranges::sort(ratios);
  const size_t count = ratios.size();
  const double median = (ratios[count / 2] + ratios[(count - 1) / 2]) / 2;
  const double low = ratios[values_below_interval(count)];
  const double high = ratios[count - 1 - values_below_interval(count)];
  return fmt::format("Measured {:.3f}x, 95% interval [{:.3f}, {:.3f}], over {} rounds: {}\n",
                     median, low, high, count,
                     low > 1    ? "faster"
                     : high < 1 ? "slower"
                                : "within noise");
}

}  // namespace

void measure_speedup(const record::TimedRuns& runs, const elf::Binary& original,
                     const std::string& optimized, Console& console) {
  const Copies copies;
  const std::string before = copies.add("original", original.bytes());
  const std::string after = copies.add("optimised", elf::Binary::open(optimized).bytes());
  const double warming_up = runs.run(before) + runs.run(after);
  std::vector<double> ratios(
      static_cast<size_t>(std::clamp(kSeconds / warming_up, kFewestRounds, kMostRounds)));
  console.begin("Measuring", ratios.size());
  for (size_t round = 0; round < ratios.size(); ++round) {
    const bool before_leads = round % 2 == 0;
    const double first = runs.run(before_leads ? before : after);
    const double second = runs.run(before_leads ? after : before);
    ratios[round] = before_leads ? first / second : second / first;
    console.advance(1);
  }
  console.print(verdict(std::move(ratios)));
}

}  // namespace temper::cli
