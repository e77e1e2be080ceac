#include "source/order_file.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <algorithm>

#include "cfg/veneers.h"
#include "support/error.h"
#include "support/text.h"

namespace temper::source {
namespace {

// Under -ffunction-sections, a function's section depends on how hot the compiler thinks it is.
// ".text.unlikely." is left out: GCC puts the cold half of a hot function there, under its name.
constexpr std::string_view kSectionPrefixes[] = {".text.", ".text.hot.", ".text.startup."};

// None of these files can escape a character that means something to its linker.
bool is_plain(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '$' || c >= 0x80;
  });
}

// A section is named for any one of its function's symbols.
std::vector<std::string_view> names_in_order(const cfg::Program& program,
                                             std::span<const cfg::FunctionId> functions,
                                             std::vector<std::string_view>& unusual) {
  std::vector<std::string_view> names;
  absl::flat_hash_set<std::string_view> seen;
  for (const cfg::FunctionId id : functions) {
    if (program[id].kind != cfg::FunctionKind::Normal ||
        cfg::veneer_target(program, program[id].address))
      continue;
    const std::span<const elf::Symbol> symbols = program.symbols(id);
    if (!symbols.empty() && std::ranges::none_of(symbols, is_plain, &elf::Symbol::name)) {
      unusual.push_back(symbols.front().name);
    }
    for (const elf::Symbol& symbol : symbols) {
      if (is_plain(symbol.name) && seen.insert(symbol.name).second) names.push_back(symbol.name);
    }
  }
  return names;
}

}  // namespace

std::string write_order_file(const cfg::Program& program,
                             std::span<const cfg::FunctionId> functions, Linker linker,
                             std::vector<std::string>& warnings) {
  std::vector<std::string_view> unusual;
  const std::vector<std::string_view> names = names_in_order(program, functions, unusual);
  if (!unusual.empty()) {
    const std::string message = fmt::format(
        "{}: an order file cannot name {} that ran, such as '{}'; use only letters, digits, '_', "
        "'.' and '$' in symbols, or let 'temper optimize' order them",
        program.binary().path(), support::counted(unusual.size(), "function"),
        support::printable(unusual.front()));
    if (names.empty()) support::fail("{}", message);
    warnings.push_back(message);
  }
  if (names.empty()) {
    support::fail(
        "{}: no function that ran has a symbol; name the unstripped binary, or its debug "
        "file with --debug-file",
        program.binary().path());
  }
  std::string text = linker == Linker::Bfd ? "SECTIONS {\n  .text.ordered : {\n" : "";
  for (const std::string_view name : names) {
    if (linker == Linker::Lld) {
      text += fmt::format("{}\n", name);
      continue;
    }
    for (const std::string_view prefix : kSectionPrefixes) {
      text += linker == Linker::Gold ? fmt::format("{}{}\n", prefix, name)
                                     : fmt::format("    *(\"{}{}\")\n", prefix, name);
    }
  }
  if (linker == Linker::Bfd) text += "  }\n} INSERT BEFORE .text;\n";
  return text;
}

Linker identify_linker(const elf::Binary& binary) {
  if (binary.find_section(".note.gnu.gold-version") != nullptr) return Linker::Gold;
  const elf::Section* comment = binary.find_section(".comment");
  const std::string_view text =
      comment != nullptr ? support::as_text(binary.contents(*comment)) : "";
  const bool is_other = text.find("LLD") != text.npos || text.find("mold") != text.npos;
  return is_other ? Linker::Lld : Linker::Bfd;
}

}  // namespace temper::source
