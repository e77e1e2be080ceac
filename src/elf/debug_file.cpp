#include "elf/debug_file.h"

#include <zlib.h>

#include <filesystem>

#include "support/error.h"
#include "support/text.h"

namespace temper::elf {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSystemRoot = "/usr/lib/debug/";

struct DebugLink {
  std::string name;
  uint32_t checksum = 0;
};

std::optional<DebugLink> read_debug_link(const Binary& binary) {
  const Section* section = binary.find_section(".gnu_debuglink");
  if (section == nullptr) return std::nullopt;
  support::Reader in = binary.reader(binary.contents(*section));
  const std::string_view name = in.c_string();
  return DebugLink{std::string(name), in.seek(support::align_up(in.offset(), 4)).u32()};
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path real_folder(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored).parent_path();
}

fs::path build_id_path(const std::string& root, const std::string& id) {
  return fs::path(root) / ".build-id" / id.substr(0, 2) / (id.substr(2) + ".debug");
}

bool belongs_to(const Binary& candidate, const Binary& binary) {
  if (!binary.build_id().empty()) return candidate.build_id() == binary.build_id();
  const Section* text = binary.find_section(".text");
  const Section* same = candidate.find_section(".text");
  if (text != nullptr && (same == nullptr || same->range() != text->range())) return false;
  const std::optional<DebugLink> link = read_debug_link(binary);
  return !link || crc32_z(0, candidate.bytes().data(), candidate.bytes().size()) == link->checksum;
}

// The places where gdb looks, in its order.
std::vector<fs::path> usual_places(const Binary& binary, const std::string& root) {
  std::vector<fs::path> paths;
  if (!binary.build_id().empty()) paths.push_back(build_id_path(root, binary.build_id()));
  if (const std::optional<DebugLink> link = read_debug_link(binary)) {
    const fs::path folder = real_folder(binary.path());
    paths.push_back(folder / link->name);
    paths.push_back(folder / ".debug" / link->name);
    paths.push_back(root / folder.relative_path() / link->name);
  }
  return paths;
}

}  // namespace

bool has_dwarf(const Binary& binary) {
  const Section* info = binary.find_section(".debug_info");
  if (info == nullptr) info = binary.find_section(".zdebug_info");
  return info != nullptr && !binary.contents(*info).empty();
}

std::optional<Binary> find_debug_file(const Binary& binary, const DebugSearch& search) {
  if (!search.file.empty()) {
    Binary named = Binary::open(search.file);
    if (!belongs_to(named, binary)) {
      support::fail("{}: not the debug file of {}; name the one made from the same build",
                    search.file, binary.path());
    }
    return named;
  }
  if (has_dwarf(binary)) return std::nullopt;
  for (const fs::path& path : usual_places(binary, search.root)) {
    std::error_code ignored;
    if (!is_file(path) || fs::equivalent(path, binary.path(), ignored)) continue;
    Binary candidate = Binary::open(path);
    if (belongs_to(candidate, binary)) return candidate;
  }
  return std::nullopt;
}

std::optional<std::string> find_shared_debug_file(const Binary& holder, const DebugSearch& search) {
  const Section* gnu = holder.find_section(".gnu_debugaltlink");
  const Section* section = gnu != nullptr ? gnu : holder.find_section(".debug_sup");
  if (section == nullptr) return std::nullopt;
  support::Reader in = holder.reader(holder.contents(*section));
  if (gnu == nullptr) in.skip(3);  // the version and a flag
  const std::string name(in.c_string());
  const std::string id = support::to_hex(in.bytes(gnu != nullptr ? in.remaining() : in.uleb()));

  const fs::path folder = real_folder(holder.path());
  std::vector<fs::path> paths{folder / name, folder / fs::path(name).filename()};
  if (!id.empty()) paths.push_back(build_id_path(search.root, id));
  if (name.starts_with(kSystemRoot)) {
    // A debug package may be unpacked anywhere; ROOT/.build-id/xx holds its other files.
    const std::string below_root = name.substr(kSystemRoot.size());
    paths.insert(paths.begin(), folder.parent_path().parent_path() / below_root);
    paths.push_back(fs::path(search.root) / below_root);
  }
  for (const fs::path& path : paths) {
    if (is_file(path)) return path;
  }
  support::fail("{}: dwz moved part of its debug information to {}, which is missing; install it",
                holder.path(), name);
}

}  // namespace temper::elf
