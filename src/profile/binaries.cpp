#include "profile/binaries.h"

#include <algorithm>
#include <filesystem>

#include "elf/debug_file.h"
#include "elf/undo_record.h"
#include "profile/check.h"
#include "profile/placement.h"
#include "support/error.h"

namespace temper::profile {
namespace {

namespace fs = std::filesystem;

std::optional<elf::Binary> try_to_open(const std::string& path) {
  std::error_code ignored;
  if (!path.starts_with('/') || !fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    return elf::Binary::open(path);
  } catch (const support::Error&) {
    return std::nullopt;
  }
}

// A recording holds the path with symbolic links resolved.
std::string real_path(const elf::Binary& binary) {
  std::error_code failed;
  const fs::path resolved = fs::canonical(binary.path(), failed);
  return failed ? binary.path() : resolved.string();
}

bool is_kernel_image(const elf::Binary& binary) {
  return std::ranges::any_of(binary.segments(), [](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && segment.p_vaddr >> 63 != 0;
  });
}

bool has_name_of(const Module& module, const elf::Binary& binary) {
  if (!module.anchor.empty()) return is_kernel_image(binary);
  const std::string given = file_name(binary.path());
  const std::string resolved = file_name(real_path(binary));
  return std::ranges::any_of(module.paths, [&](const std::string& path) {
    const std::string recorded = file_name(path);
    return recorded == given || recorded == resolved;
  });
}

bool is_copy_of_recorded_file(const Module& module, const elf::Binary& binary) {
  if (binary.build_id().empty() || module.tracks.empty()) return false;
  const std::optional<elf::Binary> recorded = try_to_open(module.path());
  return recorded && recorded->build_id() == binary.build_id();
}

// perf keeps a copy of each binary that it records, so one that has been replaced may be there.
std::vector<std::string> places_of(const ModuleKey& key, const Module& module) {
  std::vector<std::string> paths(module.paths.begin(), module.paths.end());
  if (key.build_id.size() <= 2) return paths;
  const std::string by_id =
      fmt::format("/.build-id/{}/{}", key.build_id.substr(0, 2), key.build_id.substr(2));
  if (const char* cache = getenv("PERF_BUILDID_DIR")) paths.push_back(cache + by_id + "/elf");
  if (const char* home = getenv("HOME")) paths.push_back(home + ("/.debug" + by_id) + "/elf");
  paths.push_back(elf::DebugSearch().root + by_id);
  return paths;
}

// With no build id, this tells a rewritten binary's counts from those of its original.
bool ran_copies(const Module& module, const elf::Binary& rewritten) {
  const uint64_t first_added = elf::read_undo_record(rewritten).first_added();
  const Placement placement(rewritten, "");
  const auto is_added = [&](uint64_t offset) {
    const uint64_t address = placement.address_of(offset);
    return address != kOutside && address >= first_added;
  };
  return std::ranges::any_of(module.tracks, [&](const auto& each) {
    return std::ranges::any_of(each.second.counts.branches, is_added, &BranchCount::from) ||
           std::ranges::any_of(each.second.counts.samples, is_added, &SampleCount::address);
  });
}

}  // namespace

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

Match match(const ModuleKey& key, const Module& module, const elf::Binary& binary) {
  if (key.kind != ModuleKind::File && module.anchor.empty()) return Match::None;
  const std::string id = comparable_build_id(binary.build_id());
  if (!id.empty() && !key.build_id.empty()) {
    if (id == key.build_id) return Match::BuildId;
    return has_name_of(module, binary) ? Match::OtherBuild : Match::None;
  }
  const bool matches = has_name_of(module, binary) || is_copy_of_recorded_file(module, binary);
  return matches ? Match::Name : Match::None;
}

const elf::Binary& Binaries::set_subject(const elf::Binary& binary, const cfg::Program* program) {
  subject_ = &entries_.emplace_back(Entry{binary, Role::Subject, program}).binary;
  // A recovered original has the path of the rewritten file, which may be what was recorded.
  const std::optional<elf::Binary> file = try_to_open(real_path(binary));
  if (file && elf::is_rewritten(*file) && !elf::is_rewritten(binary)) entries_.push_back({*file});
  return *subject_;
}

const elf::Binary* Binaries::search(const ModuleKey& key, const Module& module, Test is_wanted) {
  for (Entry& entry : entries_) {
    const bool may_be_it = entry.role != Role::Found || !key.build_id.empty() ||
                           module.paths.contains(entry.binary.path());
    if (may_be_it && is_wanted(entry)) return &entry.binary;
  }
  for (const std::string& path : places_of(key, module)) {
    const std::optional<elf::Binary> binary = try_to_open(path);
    if (!binary) continue;
    if (is_wanted(entries_.emplace_back(Entry{*binary}))) return &entries_.back().binary;
    entries_.pop_back();
  }
  return nullptr;
}

const elf::Binary* Binaries::find(const ModuleKey& key, const Module& module) {
  return search(key, module, [&](const Entry& entry) {
    const bool is_of_use =
        subject_ == nullptr || entry.role != Role::Found || elf::is_rewritten(entry.binary);
    const Match found = match(key, module, entry.binary);
    const bool is_at_its_path =
        entry.role != Role::Found || module.paths.contains(entry.binary.path());
    return is_of_use && found >= (is_at_its_path ? Match::Name : Match::BuildId);
  });
}

bool Binaries::was_recorded(const ModuleKey& key, const Module& module, Entry& entry) {
  if (entry.role == Role::Subject || key.kind != ModuleKind::File) return false;
  const Match found = match(key, module, entry.binary);
  if (!key.build_id.empty()) return found == Match::BuildId;
  if (found != Match::Name && entry.role != Role::Named) return false;
  Agreement agreement;
  for (const auto& [event, track] : module.tracks) {
    place_and_check(track, "", entry.binary, &program_of(entry.binary), agreement);
  }
  return agreement.is_good() && (found == Match::Name || agreement.is_proof());
}

const elf::Binary* Binaries::find_recorded(const ModuleKey& key, const Module& module) {
  return search(key, module, [&](Entry& entry) { return was_recorded(key, module, entry); });
}

const elf::Binary* Binaries::find_rewritten(const ModuleKey& key, const Module& module) {
  return search(key, module, [&](Entry& entry) {
    return elf::is_rewritten(entry.binary) && was_recorded(key, module, entry) &&
           (!key.build_id.empty() || ran_copies(module, entry.binary));
  });
}

std::vector<const elf::Binary*> Binaries::named() const {
  std::vector<const elf::Binary*> binaries;
  for (const Entry& entry : entries_) {
    if (entry.role == Role::Named) binaries.push_back(&entry.binary);
  }
  return binaries;
}

const elf::Binary* Binaries::assume_for_text() {
  const std::vector<const elf::Binary*> binaries = named();
  subject_was_assumed_ = binaries.empty();
  if (binaries.empty()) return subject_;
  return binaries.size() == 1 ? binaries.front() : nullptr;
}

Binaries::Entry& Binaries::entry_of(const elf::Binary& binary) {
  return *std::ranges::find(entries_, &binary, [](const Entry& each) { return &each.binary; });
}

const cfg::Program& Binaries::program_of(const elf::Binary& binary) {
  Entry& entry = entry_of(binary);
  if (entry.program == nullptr) {
    entry.owned = std::make_unique<cfg::Program>(binary, elf::find_debug_file(binary));
    entry.program = entry.owned.get();
  }
  return *entry.program;
}

ModuleKey key_for(const elf::Binary& binary) {
  return ModuleKey::of(ModuleKind::File, binary.build_id(), real_path(binary));
}

Module module_for(const elf::Binary& binary, const std::string& event, BinaryCounts counts) {
  const Placement placement(binary, "");
  translate(counts, [&](uint64_t address) { return placement.offset_of(address); });
  Module module{.paths = {real_path(binary)}};
  module.tracks[event].counts = std::move(counts);
  return module;
}

}  // namespace temper::profile
