// Two static functions of one name make a unity file fail to compile. Worse are the clashes that do
// compile: "static int count;" twice is one variable, a macro rewrites the next file or fails to
// configure a header that is already in, and a static function captures the next file's calls.
// Debug information shows too little of this, so the sources are read.

#include "source/groups/unity/clashes.h"

#include <algorithm>
#include <filesystem>

#include "support/error.h"
#include "support/text.h"

namespace temper::source::groups {
namespace {

namespace fs = std::filesystem;

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// Whether system headers, which are not read, may act on the macro.
bool configures_system_headers(std::string_view name) {
  return name.starts_with('_') || name == "NDEBUG";
}

// Not a function's own static, a clone, a label or <iostream>'s initialiser.
bool is_file_scope_symbol(const elf::Symbol& symbol) {
  return symbol.binding == STB_LOCAL &&
         (symbol.is_function() || symbol.type == STT_OBJECT || symbol.type == STT_TLS) &&
         symbol.name.find('.') == std::string_view::npos && !symbol.name.starts_with("_ZStL") &&
         !symbol.name.starts_with("GCC_except_table");
}

bool is_variable(const elf::Binary& binary, const elf::Symbol& symbol) {
  if (symbol.section >= binary.sections().size()) return false;
  const elf::Section& section = binary.sections()[symbol.section];
  return (section.sh_flags & SHF_WRITE) != 0 && section.name != ".data.rel.ro";
}

}  // namespace

ClashFinder::ClashFinder(const Modules& modules, const elf::Binary& binary)
    : modules_(modules), files_of_(modules.size()) {
  for (const elf::Symbol& symbol : elf::read_symbols(binary, SHT_SYMTAB)) {
    if (!is_file_scope_symbol(symbol)) continue;
    local_symbols_[base_name(symbol.file)][symbol.name] = is_variable(binary, symbol);
  }
}

const ClashFinder::File* ClashFinder::open(const std::string& path) {
  if (const auto known = file_at_.find(path); known != file_at_.end()) return known->second;
  std::error_code error;
  const std::string real = fs::canonical(path, error);
  if (error || !fs::is_regular_file(real, error)) return file_at_[path] = nullptr;
  if (file_at_[real] == nullptr) {
    const support::MappedFile text = support::MappedFile::open(real);
    file_at_[real] =
        &files_.emplace_back(File{real, text, make_outline(support::as_text(text.bytes()))});
  }
  const File* file = file_at_[real];
  return file_at_[path] = file;
}

const ClashFinder::File* ClashFinder::find_header(const Module& module, const std::string& folder,
                                                  Outline::Include include) {
  std::vector<std::string> folders;
  if (include.is_quoted) {
    folders = module.options.quote_paths;
    folders.insert(folders.begin(), folder);
  }
  const std::vector<std::string>& more = module.options.bracket_paths;
  folders.insert(folders.end(), more.begin(), more.end());
  for (const std::string& candidate : folders) {
    if (const File* file = open(fs::path(candidate) / include.name)) return file;
  }
  return nullptr;
}

const ClashFinder::Files& ClashFinder::files_of(ModuleId id) {
  Files& files = files_of_[id];
  if (!files.empty()) return files;
  const Module& module = modules_[id];
  if (open(module.path) == nullptr) {
    support::fail(
        "{}: the source is missing, and is needed to check for clashing names; run "
        "temper where the program was built, or --exclude the file",
        module.path);
  }
  absl::flat_hash_set<const File*> seen{nullptr};
  const auto add = [&](const File* file) {
    if (seen.insert(file).second) files.push_back(file);
  };
  add(open(module.path));
  for (const std::string& name : module.options.forced_includes) {
    add(find_header(module, module.directory, {name, true}));
  }
  for (size_t next = 0; next < files.size();) {
    const File* file = files[next++];
    const std::string folder = fs::path(file->path).parent_path();
    for (const Outline::Include include : file->outline.includes) {
      add(find_header(module, folder, include));
    }
  }
  return files;
}

ClashFinder::Sides ClashFinder::divide(ModuleId own, ModuleId other) {
  const Files& mine = files_of(own);
  const Files& theirs = files_of(other);
  Sides sides{.source = mine[0], .other_source = theirs[0]};
  absl::flat_hash_set<const File*> unshared(theirs.begin(), theirs.end());
  for (const File* file : mine)
    (unshared.erase(file) != 0 ? sides.shared : sides.own).push_back(file);
  std::ranges::copy_if(theirs, std::back_inserter(sides.other),
                       [&](const File* file) { return unshared.contains(file); });
  return sides;
}

std::optional<std::string> ClashFinder::find_leaking_name(const Sides& sides) {
  for (const File* file : sides.own) {
    for (const std::string_view name : file->outline.locals) {
      const bool is_noticed = std::ranges::any_of(sides.other, [&](const File* other) {
        return other->outline.declared.contains(name) ||
               (file->outline.internal.contains(name) && other->outline.called.contains(name));
      });
      if (is_noticed) return std::string(name);
    }
  }
  for (const std::string& mode : sides.source->outline.modes) {
    if (!sides.other_source->outline.modes.contains(mode)) return mode;
  }
  for (const File* file : sides.shared) {
    const Outline& outline = file->outline;
    if (!outline.has_guard && !outline.locals.empty()) return std::string(*outline.locals.begin());
    if (!outline.stateful_function.empty()) return std::string(outline.stateful_function);
    if (file == sides.source) return std::string(base_name(file->path));
  }
  return std::nullopt;
}

std::optional<std::string> ClashFinder::find_leaking_macro(const Sides& sides) {
  for (const File* file : sides.own) {
    const bool is_source = file == sides.source;
    for (const auto& [key, value] : file->outline.macros) {
      const std::string_view name = key;
      const Outline::Macro& macro = value;
      bool is_defined_alike = false;
      bool is_noticed = is_source && configures_system_headers(name);
      for (const File* other : sides.other) {
        const auto theirs = other->outline.macros.find(name);
        const bool is_defined = theirs != other->outline.macros.end();
        // A header's guard that is set already would skip the whole header.
        is_defined_alike |=
            is_defined && theirs->second.definitions == macro.definitions &&
            (is_source || !other->outline.tested.contains(name) || macro.definitions.size() > 2);
        is_noticed |=
            macro.outlasts_file && (is_defined || other->outline.mentioned.contains(name));
      }
      for (const File* shared : sides.shared) {
        is_noticed |=
            (is_source ? shared->outline.mentioned : shared->outline.tested).contains(name);
      }
      if (is_noticed && !is_defined_alike) return std::string(name);
    }
  }
  return std::nullopt;
}

// The symbols show what macros defined, and the variables of which a header gives each its own.
std::optional<std::string> ClashFinder::find_shared_symbol(ModuleId a, ModuleId b,
                                                           const Files& shared) const {
  const auto in_a = local_symbols_.find(base_name(modules_[a].path));
  const auto in_b = local_symbols_.find(base_name(modules_[b].path));
  if (in_a == local_symbols_.end() || in_b == local_symbols_.end()) return std::nullopt;
  for (const auto& [symbol, is_writable] : in_a->second) {
    if (!in_b->second.contains(symbol)) continue;
    const std::string_view name = symbol;
    const bool may_be_one_definition =
        name.starts_with('_') || std::ranges::any_of(shared, [&](const File* f) {
          return f->outline.locals.contains(name);
        });
    if (is_writable || !may_be_one_definition) return support::demangle(name);
  }
  return std::nullopt;
}

std::optional<std::string> ClashFinder::find(ModuleId a, ModuleId b) {
  const Sides from_a = divide(a, b);
  const Sides from_b = divide(b, a);
  for (const Sides* sides : {&from_a, &from_b}) {
    if (auto name = find_leaking_name(*sides)) return name;
    if (auto name = find_leaking_macro(*sides)) return name;
  }
  return find_shared_symbol(a, b, from_a.shared);
}

}  // namespace temper::source::groups
