// Clang's pseudo-probes mark the blocks and calls of each function before it is optimised, and
// survive as a table of addresses. A probe in duplicated code appears once for each copy, so its
// count is a plain sum.
//
// .pseudo_probe_desc: for each function, its GUID, the checksum of its control flow, and its name.
// .pseudo_probe: a tree for each function: GUID, numbers of probes and of inlined calls, the
// probes, and then each inlined call's probe number and tree.

#include <absl/container/flat_hash_map.h>
#include <md5.h>

#include <algorithm>

#include "source/convert.h"
#include "source/convert/symbols.h"
#include "source/names.h"
#include "support/error.h"

namespace temper::source {
namespace {

using profile::CountedFunction;
using support::Reader;

// A probe's flags.
constexpr uint8_t kKindMask = 0x0f;  // 0 for a block, else a call
constexpr uint8_t kIsSentinel = 0x20;
constexpr uint8_t kHasDiscriminator = 0x40;
constexpr uint8_t kAddressIsRelative = 0x80;

struct Descriptor {
  std::string_view name;
  uint64_t checksum = 0;
};

// LLVM's GUID of a symbol: the first half of its MD5.
uint64_t guid_of(std::string_view symbol) {
  MD5_CTX state;
  MD5Init(&state);
  MD5Update(&state, support::as_bytes(symbol).data(), symbol.size());
  uint8_t digest[MD5_DIGEST_LENGTH];
  MD5Final(digest, &state);
  return support::load<uint64_t>(digest);
}

class ProbeReader {
 public:
  ProbeReader(const cfg::Program& program, const elf::Binary& holder,
              std::span<const CountedFunction> functions)
      : program_(program), holder_(holder) {
    read_descriptors();
    for (const CountedFunction& function : functions) {
      for (const cfg::FunctionId id : function.graph.regions) counted_[id] = &function;
    }
    for (const cfg::FunctionId id : program.functions().ids()) {
      for (const elf::Symbol& symbol : program.symbols(id)) {
        starts_[guid_of(symbol.name)].push_back(id);
      }
    }
  }

  std::vector<Function> read() {
    std::vector<Function> functions;
    for (Reader in = section(".pseudo_probe"); !in.at_end();) {
      const uint64_t guid = in.u64();
      current_ = nullptr;
      start_at(guid);
      Instance body = read_tree(in, guid, 0);
      if (current_ == nullptr || body.total == 0) continue;
      const std::string_view name = original_name(descriptor(in, guid).name);
      Function& function = functions.emplace_back(describe_function(program_, *current_, name));
      function.name = name;
      function.body = std::move(body);
    }
    return functions;
  }

 private:
  Reader section(std::string_view name) const {
    const elf::Section* found = holder_.find_section(name);
    return holder_.reader(found != nullptr ? holder_.contents(*found) : support::Bytes{});
  }

  void read_descriptors() {
    for (Reader in = section(".pseudo_probe_desc"); !in.at_end();) {
      Descriptor& descriptor = descriptors_[in.u64()];
      descriptor.checksum = in.u64();
      descriptor.name = support::as_text(in.bytes(in.uleb()));
    }
  }

  const Descriptor& descriptor(const Reader& in, uint64_t guid) const {
    const auto found = descriptors_.find(guid);
    if (found == descriptors_.end()) in.fail_damaged("a pseudo-probe's function is not described");
    return found->second;
  }

  // Addresses count from the symbol with this GUID. Static functions may share one, and then come
  // in the same order in the code as in the table.
  void start_at(uint64_t guid) {
    const auto found = starts_.find(guid);
    address_ = kNowhere;
    if (found == starts_.end()) return;
    address_ = program_[found->second[seen_[guid]++ % found->second.size()]].address;
  }

  Instance read_tree(Reader& in, uint64_t guid, size_t depth) {
    if (depth > kDeepestInlining) in.fail_damaged("pseudo-probes nest too deeply");
    Instance body{.checksum = descriptor(in, guid).checksum};
    uint64_t probes = in.uleb();
    uint64_t calls = in.uleb();
    for (; probes != 0; --probes) read_probe(in, body);
    for (; calls != 0; --calls) {
      const auto site = static_cast<uint32_t>(in.uleb());
      const uint64_t callee_guid = in.u64();
      Instance callee = read_tree(in, callee_guid, depth + 1);
      body.total += callee.total;
      add(body.inlined[{{site}, original_name(descriptor(in, callee_guid).name)}],
          std::move(callee));
    }
    return body;
  }

  void read_probe(Reader& in, Instance& body) {
    Position position{static_cast<uint32_t>(in.uleb())};
    const uint8_t flags = in.u8();
    if ((flags & kAddressIsRelative) != 0) {
      address_ += in.sleb();
    } else if ((flags & kIsSentinel) != 0) {
      // The tree's GUID was the source function's, and this is the symbol's.
      start_at(in.u64());
    } else {
      address_ = in.u64();
    }
    if ((flags & kHasDiscriminator) != 0) position.discriminator = in.uleb();
    if ((flags & kIsSentinel) != 0) return;

    const std::optional<cfg::FunctionId> id = program_.function_containing(address_);
    const auto counted = id ? counted_.find(*id) : counted_.end();
    if (counted == counted_.end()) return;
    current_ = counted->second;
    const std::optional<cfg::BlockId> block = current_->graph.block_containing(address_);
    if (!block) return;
    const uint64_t count = current_->block_counts[*block];
    Tally& tally = body.positions[position];
    tally.count += count;
    body.total += count;
    if (position.line == 1) body.head += count;
    if ((flags & kKindMask) != 0) add_targets(program_, calls_at(*current_, address_), tally);
  }

  static constexpr uint64_t kNowhere = uint64_t{1} << 63;

  const cfg::Program& program_;
  const elf::Binary& holder_;
  absl::flat_hash_map<uint64_t, Descriptor> descriptors_;
  absl::flat_hash_map<uint64_t, std::vector<cfg::FunctionId>> starts_;
  absl::flat_hash_map<uint64_t, size_t> seen_;
  absl::flat_hash_map<cfg::FunctionId, const CountedFunction*> counted_;
  uint64_t address_ = kNowhere;
  const CountedFunction* current_ = nullptr;
};

}  // namespace

bool has_probes(const elf::Binary& binary) {
  const elf::Section* probes = binary.find_section(".pseudo_probe");
  return probes != nullptr && !binary.contents(*probes).empty();
}

Conversion convert_to_probes(const cfg::Program& program, const elf::Binary& holder,
                             std::span<const CountedFunction> functions) {
  Conversion result;
  result.profile.uses_probes = true;
  result.profile.functions = ProbeReader(program, holder, functions).read();
  if (result.profile.functions.empty()) {
    support::fail(
        "{}: none of the code that ran has pseudo-probes; compile all of it with "
        "-fpseudo-probe-for-profiling, or none",
        program.binary().path());
  }
  result.profile.symbols = list_symbols(program);
  result.profile.sort();
  return result;
}

}  // namespace temper::source
