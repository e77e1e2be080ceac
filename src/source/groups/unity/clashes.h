#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "elf/symbols.h"
#include "source/groups/modules.h"
#include "source/groups/unity/outline.h"
#include "support/mapped_file.h"

namespace temper::source::groups {

// Tells whether two modules still mean the same when one follows the other in a single file.
// Reads their sources and the project's headers, each once.
class ClashFinder {
 public:
  // `binary` has the symbol table.
  ClashFinder(const Modules& modules, const elf::Binary& binary);

  // The name at fault, if they clash in either order. Fails if a source cannot be read.
  std::optional<std::string> find(ModuleId a, ModuleId b);

 private:
  struct File {
    std::string path;
    support::MappedFile text;
    Outline outline;
  };
  using Files = std::vector<const File*>;
  // The files of two modules, as one of them sees them.
  struct Sides {
    Files own, shared, other;
    const File* source;
    const File* other_source;
  };

  const File* open(const std::string& path);
  const File* find_header(const Module& module, const std::string& folder,
                          Outline::Include include);
  // The source first.
  const Files& files_of(ModuleId id);
  Sides divide(ModuleId own, ModuleId other);
  std::optional<std::string> find_shared_symbol(ModuleId a, ModuleId b, const Files& shared) const;

  static std::optional<std::string> find_leaking_name(const Sides& sides);
  static std::optional<std::string> find_leaking_macro(const Sides& sides);

  const Modules& modules_;
  // By the base name of their source file, which is all that a symbol table keeps.
  absl::flat_hash_map<std::string_view, std::map<std::string_view, bool>> local_symbols_;
  std::deque<File> files_;
  absl::flat_hash_map<std::string, const File*> file_at_;
  support::IdVector<ModuleId, Files> files_of_;
};

}  // namespace temper::source::groups
