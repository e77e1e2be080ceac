// Every kind of PROFILE, read as `show` and `merge` do, and then onto the graphs of "app". Some
// are of its rewritten copy, or of another build.

#include <zlib.h>
#include <zstd.h>

#include "harness.h"
#include "profile/bolt/fdata_sum.h"
#include "profile/bolt/fdata_writer.h"
#include "profile/counted_function.h"
#include "profile/load.h"
#include "profile/read.h"
#include "profile/stored/format.h"
#include "profile/summary.h"
#include "support/writer.h"

namespace temper::fuzz {
namespace {

using support::Bytes;

// An input that starts with this is the body of a .temper file: no change to a whole one would get
// past its checksum.
constexpr std::string_view kBodyMark = "BODY";

std::vector<uint8_t> pack(Bytes body) {
  std::vector<uint8_t> packed(ZSTD_compressBound(body.size()));
  packed.resize(ZSTD_compress(packed.data(), packed.size(), body.data(), body.size(), 1));
  support::Writer file;
  file.bytes(support::as_bytes(profile::kStoredMagic));
  file.u32(profile::kStoredVersion);
  file.u64(body.size());
  file.bytes(packed);
  file.u32(crc32_z(0, file.view().data(), file.size()));
  return file.release();
}

void show_and_store(const cfg::Program& program, const profile::ReadOptions& options) {
  profile::Binaries binaries;
  binaries.set_subject(program.binary(), &program);
  support::Progress progress;
  std::vector<std::string> warnings;
  const profile::Profile read =
      profile::read_profile("profile", {options, binaries, progress, warnings});
  profile::summarize(read);
  profile::write_stored(read);
}

}  // namespace

void try_input(Bytes input) {
  static const cfg::Program kProgram(elf::Binary::open("app"));
  write_files(input, {"profile", "app.map", "perf-4242.map", "profile.0"});
  if (support::as_text(input).starts_with(kBodyMark)) {
    write_file("profile", pack(input.subspan(kBodyMark.size())));
  }
  const std::string paths[] = {"profile"};
  std::vector<std::string> remarks;
  if (input[0] <= '9') attempt([&] { profile::sum_fdata(paths, remarks); });

  const profile::ReadOptions options{.call_stacks = true, .simulate_predictor = true};
  show_and_store(kProgram, options);
  support::Progress progress;
  const profile::LoadedProfile loaded =
      profile::load_for(kProgram, paths, {.stale = true}, progress);
  profile::count_functions(kProgram, loaded.counts);
  profile::write_fdata(kProgram, loaded.counts, loaded.event);
}

}  // namespace temper::fuzz
