#include "profile/binaries.h"

#include <algorithm>
#include <filesystem>

#include "elf/debug_file.h"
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

const elf::Binary* Binaries::find(const ModuleKey& key, const Module& module) {
  for (const Entry& entry : entries_) {
    const bool may_be_it = entry.was_named || module.paths.contains(entry.binary.path());
    if (may_be_it && match(key, module, entry.binary) >= Match::Name) return &entry.binary;
  }
  if (!use_recorded_paths_) return nullptr;
  for (const std::string& path : module.paths) {
    const std::optional<elf::Binary> binary = try_to_open(path);
    if (binary && match(key, module, *binary) >= Match::Name) {
      return &entries_.emplace_back(Entry{*binary}).binary;
    }
  }
  return nullptr;
}

const elf::Binary* Binaries::only() const {
  return std::ranges::count(entries_, true, &Entry::was_named) == 1 ? &entries_.front().binary
                                                                    : nullptr;
}

const cfg::Program& Binaries::program_of(const elf::Binary& binary) {
  Entry& entry =
      *std::ranges::find(entries_, &binary, [](const Entry& each) { return &each.binary; });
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
