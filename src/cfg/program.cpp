#include "cfg/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "cfg/copies.h"
#include "cfg/gaps.h"
#include "cfg/imports.h"
#include "cfg/no_return.h"
#include "cfg/veneers.h"
#include "elf/dynamic.h"
#include "isa/decode.h"
#include "unwind/frame_rules.h"

namespace temper::cfg {
namespace {

enum class Returns : uint8_t { Unknown, Maybe, Never };

// The code section that holds `address`, unless it is a PLT.
class CodeSections {
 public:
  explicit CodeSections(const elf::Binary& binary) {
    for (const elf::Section& section : binary.sections()) {
      if (section.is_code() && !is_plt(section)) ranges_.push_back(section.range());
    }
    if (!binary.sections().empty()) return;
    for (const Elf64_Phdr& segment : binary.segments()) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      ranges_.push_back({segment.p_vaddr, segment.p_vaddr + segment.p_filesz});
    }
  }

  // 0 outside the code.
  uint32_t room_after(uint64_t address) const {
    for (const support::AddressRange range : ranges_) {
      if (range.contains(address)) return std::min<uint64_t>(range.end - address, INT32_MAX);
    }
    return 0;
  }

 private:
  std::vector<support::AddressRange> ranges_;
};

// Sorted by address. At one address, global names come first, then in alphabetical order.
std::vector<elf::Symbol> function_symbols(std::vector<elf::Symbol> symbols,
                                          const CodeSections& code) {
  std::erase_if(symbols, [&](const elf::Symbol& symbol) {
    return !symbol.is_function() || !symbol.is_defined() || code.room_after(symbol.address) == 0;
  });
  // Sorting small keys is much faster than moving whole symbols about.
  std::vector<std::pair<uint64_t, const elf::Symbol*>> order;
  order.reserve(symbols.size());
  for (const elf::Symbol& symbol : symbols) order.emplace_back(symbol.address, &symbol);
  std::ranges::stable_sort(order, [](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    const auto rank = [](const elf::Symbol* symbol) {
      return std::tuple(symbol->binding == STB_LOCAL, symbol->binding == STB_WEAK, symbol->name);
    };
    return rank(a.second) < rank(b.second);
  });
  std::vector<elf::Symbol> sorted;
  sorted.reserve(order.size());
  for (const auto& [address, symbol] : order) sorted.push_back(*symbol);
  return sorted;
}

bool is_fragment_name(std::string_view name) {
  const size_t suffix = name.rfind(".cold");
  // LLVM's "f.cold.1" is an outlined function, reached by a call. Its unwind entry tells it from
  // the fragment that old GCC releases named so.
  return suffix != std::string_view::npos && suffix + 5 == name.size();
}

// `functions` holds runs that are each sorted; the last starts at `middle`.
void merge_last_run(std::vector<Function>& functions, size_t middle) {
  std::ranges::inplace_merge(functions, functions.begin() + middle, {}, &Function::address);
}

// Keeps the first candidate at each address, and ends each function before the next.
void remove_overlaps(std::vector<Function>& functions) {
  size_t kept = 0;
  for (const Function& function : functions) {
    Function* previous = kept == 0 ? nullptr : &functions[kept - 1];
    if (previous != nullptr && previous->address == function.address) {
      if (function.kind == FunctionKind::Fragment) previous->kind = function.kind;
      continue;
    }
    if (previous != nullptr) {
      previous->size = std::min<uint64_t>(previous->size, function.address - previous->address);
    }
    functions[kept++] = function;
  }
  functions.resize(kept);
}

}  // namespace

struct Program::Data {
  elf::Binary binary;
  std::optional<elf::Binary> debug_file;
  unwind::FrameTable frames;
  std::vector<elf::Symbol> symbols;
  ImportNames import_names;
  support::IdVector<FunctionId, Function> functions;
  std::vector<uint64_t> replaced;  // sorted: the functions that temper has copied

  std::vector<std::atomic<Returns>> returns;
  std::once_flag pointers_read;
  std::vector<std::pair<uint64_t, uint64_t>> pointers;  // places and what they point to

  void add_from_frames(const CodeSections& code) {
    for (const unwind::FrameTable::Entry& entry : frames.entries()) {
      const uint32_t size = std::min(entry.size, code.room_after(entry.begin));
      if (size == 0) continue;
      const bool inside =
          unwind::starts_inside_frame(frames.read(entry), binary.header().e_machine);
      functions.push_back(
          {entry.begin, size, inside ? FunctionKind::Fragment : FunctionKind::Normal});
    }
  }

  void add_from_symbols(const CodeSections& code) {
    const size_t middle = functions.size();
    for (const elf::Symbol& symbol : symbols) {
      const uint32_t room = code.room_after(symbol.address);
      const uint32_t size = symbol.size == 0 ? room : std::min<uint64_t>(symbol.size, room);
      const bool fragment = is_fragment_name(symbol.name);
      functions.push_back(
          {symbol.address, size, fragment ? FunctionKind::Fragment : FunctionKind::Normal});
    }
    merge_last_run(functions, middle);
  }

  void add(std::vector<Function> more) {
    std::ranges::sort(more, {}, &Function::address);
    const size_t middle = functions.size();
    functions.insert(functions.end(), more.begin(), more.end());
    merge_last_run(functions, middle);
    remove_overlaps(functions);
  }

  void recognize_copies() {
    const elf::UndoRecord undo = elf::read_undo_record(binary);
    join_pieces_of_copies(binary, undo, functions);
    for (const elf::UndoRecord::Entry& entry : undo.entries) replaced.push_back(entry.function);
    std::ranges::sort(replaced);
  }
};

Program::Program(elf::Binary binary, std::optional<elf::Binary> debug_file) {
  unwind::FrameTable frames = unwind::FrameTable::of(binary);
  data_.reset(new Data{std::move(binary), std::move(debug_file), std::move(frames)});
  Data& data = *data_;

  const CodeSections code(data.binary);
  const std::vector<elf::Symbol> dynamic = elf::read_symbols(data.binary, SHT_DYNSYM);
  std::vector<elf::Symbol> symbols = elf::read_symbols(data.binary, SHT_SYMTAB);
  if (symbols.empty() && data.debug_file) symbols = elf::read_symbols(*data.debug_file, SHT_SYMTAB);
  if (symbols.empty()) symbols = dynamic;
  data.symbols = function_symbols(std::move(symbols), code);

  Imports imports = find_imports(data.binary, dynamic);
  data.import_names = std::move(imports.names);
  data.add_from_frames(code);
  data.add_from_symbols(code);
  data.add(std::move(imports.stubs));
  if (elf::is_rewritten(data.binary)) data.recognize_copies();
  data.add(guess_functions_in_gaps(data.binary, data.functions));
  data.returns = std::vector<std::atomic<Returns>>(data.functions.size());
}

Program::Program(Program&&) noexcept = default;
Program::~Program() = default;

const elf::Binary& Program::binary() const { return data_->binary; }
isa::Arch Program::arch() const { return isa::arch_of(binary().header().e_machine); }
const std::optional<elf::Binary>& Program::debug_file() const { return data_->debug_file; }
const unwind::FrameTable& Program::frames() const { return data_->frames; }
const support::IdVector<FunctionId, Function>& Program::functions() const {
  return data_->functions;
}

std::optional<FunctionId> Program::function_containing(uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions(), address, {}, &Function::address);
  if (after == functions().begin() || !after[-1].range().contains(address)) return std::nullopt;
  return static_cast<FunctionId>(after - functions().begin() - 1);
}

std::optional<FunctionId> Program::function_starting_at(uint64_t address) const {
  const std::optional<FunctionId> id = function_containing(address);
  return id && (*this)[*id].address == address ? id : std::nullopt;
}

std::span<const elf::Symbol> Program::symbols(FunctionId id) const {
  return std::ranges::equal_range(data_->symbols, (*this)[id].address, {}, &elf::Symbol::address);
}

std::string Program::name(FunctionId id) const {
  if (const auto named = symbols(id); !named.empty()) {
    // A copy takes over its function's name.
    constexpr std::string_view kOriginal = ".original";
    const std::string_view symbol = named.front().name;
    const bool is_replaced = std::ranges::binary_search(data_->replaced, (*this)[id].address);
    return std::string(symbol).append(is_replaced && !symbol.ends_with(kOriginal) ? kOriginal : "");
  }
  const auto imported = data_->import_names.find((*this)[id].address);
  if (imported != data_->import_names.end()) return fmt::format("{}@plt", imported->second);
  return fmt::format("sub_{:x}", (*this)[id].address);
}

bool Program::may_return(const isa::Instruction& call) const {
  if (!call.is_relative) return true;
  const uint64_t target = veneer_target(*this, call.target()).value_or(call.target());
  const auto imported = data_->import_names.find(target);
  if (imported != data_->import_names.end()) return !is_known_not_to_return(imported->second);
  const std::optional<FunctionId> callee = function_starting_at(target);
  if (call.flow != isa::Flow::Call || !callee) return true;

  std::atomic<Returns>& answer = data_->returns[support::index_of(*callee)];
  if (answer == Returns::Unknown) {
    const bool known = std::ranges::any_of(symbols(*callee), [](const elf::Symbol& symbol) {
      return symbol.binding != STB_LOCAL && symbol.name.starts_with('_') &&
             is_known_not_to_return(symbol.name);
    });
    answer = !known && has_way_out(*this, (*this)[*callee]) ? Returns::Maybe : Returns::Never;
  }
  return answer == Returns::Maybe;
}

std::optional<uint64_t> Program::pointer_at(uint64_t place) const {
  if (!binary().is_position_independent()) {
    const support::Bytes bytes = binary().bytes_from(place);
    if (bytes.size() < sizeof(uint64_t)) return std::nullopt;
    return support::load<uint64_t>(bytes.data());
  }
  auto& pointers = data_->pointers;
  std::call_once(data_->pointers_read, [&] {
    elf::for_each_relocation(binary(), [&](const elf::Relocation& relocation) {
      if (relocation.is_relative) pointers.emplace_back(relocation.place, relocation.addend);
    });
    if (!std::ranges::is_sorted(pointers)) std::ranges::sort(pointers);
  });
  const auto found = std::ranges::lower_bound(pointers, std::pair(place, uint64_t{0}));
  if (found == pointers.end() || found->first != place) return std::nullopt;
  return found->second;
}

}  // namespace temper::cfg
