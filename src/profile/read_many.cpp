#include "profile/read_many.h"

#include <algorithm>
#include <atomic>

#include "profile/read.h"
#include "support/error.h"
#include "support/parallel.h"

namespace temper::profile {
namespace {

// Each keeps a sum of its own.
constexpr size_t kMostReaders = 8;

size_t size_of(const Profile& profile) {
  size_t size = profile.modules.size();
  for (const auto& [key, module] : profile.modules) {
    size += module.functions.size();
    for (const auto& [event, track] : module.tracks) size += track.counts.first_runs.size();
  }
  return size;
}

// Adding takes time for both sides, so a small profile is not added to a large sum at once. It
// joins a pile in which each is under half the size of the one below.
class Pile {
 public:
  void add(Profile profile) {
    size_t size = size_of(profile);
    while (!layers_.empty() && layers_.back().size <= 2 * size) {
      take_top(profile);
      size = size_of(profile);
    }
    layers_.push_back({std::move(profile), size});
  }

  void empty_into(Profile& sum) {
    while (!layers_.empty()) take_top(sum);
  }

 private:
  struct Layer {
    Profile profile;
    size_t size;
  };

  void take_top(Profile& sum) {
    profile::add(layers_.back().profile, std::move(sum));
    sum = std::move(layers_.back().profile);
    layers_.pop_back();
  }

  std::vector<Layer> layers_;
};

struct Remarks {
  std::vector<std::string> warnings;
  std::string failure;
};

std::optional<Profile> try_to_read(const std::string& path, const ReadContext& context,
                                   std::string& failure) {
  try {
    return read_profile(path, context);
  } catch (const support::Error& error) {
    failure = error.what();
    if (failure.find(path) == std::string::npos && path != "-") failure.insert(0, path + ": ");
    return std::nullopt;
  }
}

}  // namespace

ManyProfiles read_many(std::span<const WeightedFile> files, const ManyOptions& options,
                       support::Progress& progress) {
  support::Progress silent;
  support::Progress& within_file = files.size() == 1 ? progress : silent;
  support::Progress& across_files = files.size() == 1 ? silent : progress;
  across_files.begin("Reading profiles", files.size());

  std::vector<Remarks> remarks(files.size());
  std::vector<Pile> piles(std::min<size_t>({support::thread_count(), kMostReaders, files.size()}));
  std::atomic<size_t> next = 0;
  support::parallel_for(piles.size(), [&](size_t reader) {
    Binaries binaries;
    for (const elf::Binary& binary : options.binaries) binaries.add(binary);
    for (size_t index = next++; index < files.size(); index = next++) {
      const ReadContext context{options.read, binaries, within_file, remarks[index].warnings};
      if (auto profile = try_to_read(files[index].path, context, remarks[index].failure)) {
        if (files[index].weight != 1) multiply(*profile, files[index].weight);
        piles[reader].add(std::move(*profile));
      } else if (!options.goes_on_after_failure) {
        next = files.size();
      }
      across_files.advance(1);
    }
  });

  ManyProfiles result;
  for (Pile& pile : piles) pile.empty_into(result.sum);
  for (Remarks& each : remarks) {
    std::ranges::move(each.warnings, std::back_inserter(result.warnings));
    if (each.failure.empty()) continue;
    result.failures.push_back(std::move(each.failure));
    if (!options.goes_on_after_failure) break;
  }
  return result;
}

}  // namespace temper::profile
