#include "rewrite/refusals.h"

#include <algorithm>
#include <array>

#include "elf/dynamic.h"
#include "elf/symbols.h"
#include "rewrite/elf_writer.h"
#include "support/error.h"

namespace temper::rewrite {
namespace {

using support::fail;

using Message = std::array<std::string_view, 2>;

// A runtime that finds its own tables by return address, and would not know a copy's.
struct Runtime {
  std::string_view name;
  std::array<std::string_view, 2> sections;
  std::array<std::string_view, 2> symbols;  // prefixes
  // Survives stripping. Spelled in two halves, so that temper is not taken for the runtime.
  Message message;
};

constexpr auto kRuntimes = std::to_array<Runtime>({
    {"Go", {".gopclntab", ".go.buildinfo"}, {"runtime.findfunc"}, {}},
    {"OCaml", {}, {"caml_call_gc", "caml_start_program"}, {"OCAMLRUN", "PARAM"}},
    {"GHC", {}, {"stg_returnToStackTop", "stg_upd_frame_info"}, {"GHC", " RTS"}},
    {"GraalVM native", {".svm_heap"}, {}, {}},
    {".NET native", {"__managedcode"}, {"mono_aot_file_info"}, {}},
    {"Dart", {}, {"_kDartIsolateSnapshotInstructions"}, {}},
    {"LLVM stack map", {".llvm_stackmaps", ".llvm_faultmaps"}, {}, {}},
    {"XRay", {"xray_instr_map"}, {}, {}},
});

bool has_message(const elf::Binary& binary, const Message& message) {
  const elf::Section* constants = binary.find_section(".rodata");
  if (constants == nullptr || message[0].empty()) return false;
  const std::string text = fmt::format("{}{}", message[0], message[1]);
  const support::Bytes bytes = binary.contents(*constants);
  if (bytes.empty()) return false;
  const bool found = memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
  binary.file().release(bytes);
  return found;
}

bool uses(const elf::Binary& binary, const std::vector<elf::Symbol>& symbols,
          const Runtime& runtime) {
  const auto has_section = [&](std::string_view name) {
    return !name.empty() && binary.find_section(name) != nullptr;
  };
  const auto has_symbol = [&](std::string_view prefix) {
    return !prefix.empty() && std::ranges::any_of(symbols, [&](const elf::Symbol& symbol) {
      return symbol.is_defined() && symbol.name.starts_with(prefix);
    });
  };
  return std::ranges::any_of(runtime.sections, has_section) ||
         std::ranges::any_of(runtime.symbols, has_symbol) || has_message(binary, runtime.message);
}

void refuse_runtimes(const elf::Binary& binary) {
  std::vector<elf::Symbol> symbols = elf::read_symbols(binary, SHT_SYMTAB);
  if (symbols.empty()) symbols = elf::read_symbols(binary, SHT_DYNSYM);
  for (const Runtime& runtime : kRuntimes) {
    if (!uses(binary, symbols, runtime)) continue;
    fail(
        "{}: holds {} code, which looks up its own addresses and cannot be moved; use the "
        "compiler's own profile feedback",
        binary.path(), runtime.name);
  }
  const auto find = [&](std::string_view name) {
    const auto found = std::ranges::find(symbols, name, &elf::Symbol::name);
    return found == symbols.end() ? nullptr : &*found;
  };
  const auto defines = [&](std::string_view name) {
    const elf::Symbol* symbol = find(name);
    return symbol != nullptr && symbol->is_defined();
  };
  if (defines("__gmon_start__") || (find("__monstartup") != nullptr && !defines("__monstartup"))) {
    fail("{}: was built for gprof, which would not count the copied code; rebuild without -pg",
         binary.path());
  }
  if (defines("BORINGSSL_bcm_text_hash") || defines("BORINGSSL_integrity_test")) {
    fail("{}: checks a hash of its own code, as FIPS asks; link BoringSSL as a shared library",
         binary.path());
  }
  if (defines("_rtld_global_ro") || defines("_dlstart")) {
    fail("{}: the dynamic loader cannot be rewritten; name a program or library", binary.path());
  }
}

void refuse_changing_code(const elf::Binary& binary) {
  const std::vector<Elf64_Dyn> dynamic = elf::read_dynamic(binary);
  if (elf::find_dynamic(dynamic, DT_TEXTREL) ||
      (elf::find_dynamic(dynamic, DT_FLAGS).value_or(0) & DF_TEXTREL) != 0) {
    fail("{}: has text relocations, which would not reach the copied code; rebuild with -fPIC",
         binary.path());
  }
  for (const Elf64_Phdr& segment : binary.segments()) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 &&
        (segment.p_flags & PF_X) != 0) {
      fail("{}: has writable code, which may change as it runs; link it with read-only code",
           binary.path());
    }
  }
}

// The analysis goes by sections and the loader by segments, so the two have to agree.
void refuse_misplaced_code(const elf::Binary& binary) {
  for (const elf::Section& section : binary.sections()) {
    if (!section.is_code()) continue;
    if (binary.offset_of(section.sh_addr) != section.sh_offset ||
        binary.bytes_from(section.sh_addr).size() < section.sh_size) {
      fail("{}: damaged: a code section is not where its segment is; link it again", binary.path());
    }
    if (first_free_address(binary) - section.sh_addr > INT32_MAX) {
      fail(
          "{}: too large: the copies would lie over 2 GiB from the code; build it with smaller "
          "static data",
          binary.path());
    }
  }
}

// The copy of the unwind table replaces the original, so it must come out complete.
void refuse_odd_unwind_tables(const elf::Binary& binary) {
  const auto count = std::ranges::count(binary.sections(), ".eh_frame", &elf::Section::name);
  if (count > 1 || (count == 0 && binary.find_section(".eh_frame_hdr") != nullptr)) {
    fail("{}: its unwind entries are not in one .eh_frame section; check the linker script",
         binary.path());
  }
  const elf::Section* frames = binary.find_section(".eh_frame");
  if (frames == nullptr || (frames->sh_flags & SHF_WRITE) == 0) return;
  elf::for_each_relocation(binary, [&](const elf::Relocation& relocation) {
    if (!frames->range().contains(relocation.place)) return;
    fail("{}: its unwind entries are relocated as it loads; rebuild with -fPIC", binary.path());
  });
}

// A program that reads a payload from the end of its own file would find other bytes there.
void refuse_appended_data(const elf::Binary& binary) {
  uint64_t end = binary.header().e_shoff + binary.sections().size() * sizeof(Elf64_Shdr);
  for (const elf::Section& section : binary.sections()) {
    if (section.sh_type != SHT_NOBITS) end = std::max(end, section.sh_offset + section.sh_size);
  }
  for (const Elf64_Phdr& segment : binary.segments()) {
    end = std::max(end, segment.p_offset + segment.p_filesz);
  }
  const support::Bytes rest = binary.bytes().subspan(std::min<size_t>(end, binary.bytes().size()));
  if (std::ranges::any_of(rest, [](uint8_t byte) { return byte != 0; })) {
    fail("{}: has {} bytes appended after the ELF file; rewrite it before they are added",
         binary.path(), rest.size());
  }
}

}  // namespace

void refuse_unsupported(const elf::Binary& binary) {
  const std::string& path = binary.path();
  if (binary.header().e_machine != EM_X86_64) {
    fail(
        "{}: unsupported architecture: only x86-64 can be rewritten so far; for AArch64, feed the "
        "compiler with 'temper export'",
        path);
  }
  if (binary.sections().empty()) {
    fail("{}: has no section headers; use the file as it was before packing or sstrip", path);
  }
  if (binary.find_section(kOriginNoteSection) != nullptr) {
    fail(
        "{}: temper has rewritten it already, and its record of the original is gone; use the "
        "original",
        path);
  }
  if (std::ranges::none_of(binary.sections(), [&](const elf::Section& section) {
        return section.is_code() && !binary.bytes_from(section.sh_addr).empty();
      })) {
    fail("{}: holds no code; if it is a debug file, name the program itself", path);
  }
  if (first_free_address(binary) > INT64_MAX) {
    fail("{}: a kernel cannot be rewritten; feed the compiler with 'temper export'", path);
  }
  refuse_misplaced_code(binary);
  refuse_runtimes(binary);
  refuse_changing_code(binary);
  refuse_odd_unwind_tables(binary);
  refuse_appended_data(binary);
}

bool embeds_v8(const elf::Binary& binary) {
  return has_message(binary, {"InterpreterEntry", "Trampoline"});
}

}  // namespace temper::rewrite
