// Everything that profiles say, for any number of binaries and events. All of it is sums, minima
// and unions of integers, so adding profiles gives the same result in any order or grouping.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profile/accounting.h"
#include "profile/binary_counts.h"

namespace temper::profile {

// The "event" under which exact counts are kept, apart from all sampled ones.
constexpr std::string_view kExactEvent = "exact";

// The stored format uses these numbers.
enum class ModuleKind : uint8_t { File, Kernel, Jit, Unmapped };

// Where the samples in a module of this kind are counted, until it is known to be "this binary".
Fate fate_of(ModuleKind kind);

struct ModuleKey {
  ModuleKind kind = ModuleKind::File;
  std::string build_id;  // as from comparable_build_id()
  std::string path;      // only if there is no build id

  static ModuleKey of(ModuleKind kind, std::string_view build_id, std::string_view path);
  auto operator<=>(const ModuleKey&) const = default;
};

// perf keeps at most 20 bytes of an id, and older versions pad a shorter one with zeros.
std::string comparable_build_id(std::string_view hex);

Evidence evidence_of(std::string_view event, const BinaryCounts& counts);

// One event's counts in one module.
struct Track {
  BinaryCounts counts;
  // Sample records whose address lies here, with a branch stack or without.
  uint64_t samples = 0;
  // Neighbouring branches with no straight run between them.
  uint64_t broken_ranges = 0;

  // Those that start here.
  uint64_t branches() const;
};

struct BlockShape {
  uint64_t offset = 0;
  uint32_t size = 0;
  // All three hashes pass over padding and direct jumps.
  uint32_t exact_hash = 0;  // of the instructions' bytes, less their PC-relative fields
  uint32_t loose_hash = 0;  // of their mnemonics in any order, less plain moves
  uint32_t names_hash = 0;  // of the names of its callees, and the strings that it refers to
  uint8_t condition = 0;    // 1 more than that of the conditional jump that ends it, or 0
  // The block that it falls into comes first. Landing pads are left out.
  std::vector<uint32_t> successors;

  auto operator<=>(const BlockShape&) const = default;
};

// What it takes to name counts without the binary, and to find them again in a later build.
struct FunctionShape {
  uint64_t offset = 0;
  uint64_t size = 0;
  std::string name;  // empty if there is no symbol
  std::string file;  // of a local symbol
  // The entry first. Those of the function's fragments lie outside `size`.
  std::vector<BlockShape> blocks;

  auto operator<=>(const FunctionShape&) const = default;
};

// What the counts of a rewritten binary say of its original, by offsets into that.
struct Origin {
  std::string identity;  // as from elf::identity_of()
  std::map<std::string, Track> tracks;
  std::vector<FunctionShape> functions;
  // By event, the samples and branches that were recorded. Those that `tracks` stand for count as
  // Fate::ThisBinary.
  std::map<std::string, Accounting> events;
};

// A binary, the kernel, one process's JIT code, or whatever was not mapped. A recording does not
// say where a binary was linked, so addresses here are offsets: into the file, from the kernel's
// `anchor` symbol, or else from 0. Placement turns them into link-time addresses.
struct Module {
  std::set<std::string> paths;
  std::string anchor;
  // Run-time address less offset; the least that was seen.
  uint64_t load_bias = UINT64_MAX;
  // By event. Empty for a binary that was loaded and never sampled.
  std::map<std::string, Track> tracks;
  // Those with counts, if the binary was at hand; in order.
  std::vector<FunctionShape> functions;
  // If temper wrote the binary, and that was at hand.
  std::optional<Origin> origin;

  const std::string& path() const { return *paths.begin(); }
};

struct Profile {
  // By event. Samples in any file count as Fate::OtherBinaries.
  std::map<std::string, Accounting> events;
  std::map<ModuleKey, Module> modules;
  uint64_t lost_samples = 0;

  // The sum over all events.
  Accounting accounting() const;
  bool has_counts() const;
};

void add(Accounting& into, const Accounting& more);
void add(Track& into, Track more);
void add(Module& into, Module more);
void add(Profile& into, Profile more);
void multiply(Profile& profile, uint64_t weight);

// Enters counts that came with no sample records, such as exact ones.
void add_counts(Profile& into, const ModuleKey& key, Module module);

}  // namespace temper::profile
