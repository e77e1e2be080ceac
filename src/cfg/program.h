#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "elf/binary.h"
#include "elf/symbols.h"
#include "isa/instruction.h"
#include "support/ids.h"

namespace temper::unwind {
class FrameTable;
}

namespace temper::cfg {

enum class FunctionId : uint32_t {};

enum class FunctionKind : uint8_t {
  Normal,
  Fragment,  // the split-off part of another function, such as "name.cold"
  PltStub,
};

// A stretch of code with a symbol or an unwind entry of its own.
struct Function {
  uint64_t address = 0;
  uint32_t size = 0;
  FunctionKind kind = FunctionKind::Normal;
  // Found by decoding alone, so it may be a piece of a function, or data.
  bool is_guessed = false;

  support::AddressRange range() const { return {address, address + size}; }
};

// Where the functions of a binary lie. Only code that has neither a symbol nor an unwind entry is
// decoded to find out.
class Program {
 public:
  // `debug_file`, if given, supplies the symbols that a stripped binary lacks.
  explicit Program(elf::Binary binary, std::optional<elf::Binary> debug_file = std::nullopt);
  Program(Program&&) noexcept;
  ~Program();

  const elf::Binary& binary() const;
  const std::optional<elf::Binary>& debug_file() const;
  isa::Arch arch() const;
  const unwind::FrameTable& frames() const;

  // In address order, and never overlapping.
  const support::IdVector<FunctionId, Function>& functions() const;
  const Function& operator[](FunctionId id) const { return functions()[id]; }
  std::optional<FunctionId> function_containing(uint64_t address) const;
  std::optional<FunctionId> function_starting_at(uint64_t address) const;

  // The symbols at the function's first byte, the preferred one first; none if it is unnamed.
  std::span<const elf::Symbol> symbols(FunctionId id) const;
  // The preferred symbol, "callee@plt" for a stub, or else "sub_" and the address in hex.
  std::string name(FunctionId id) const;

  // Whether a call can come back, as far as the callee's name and body tell.
  bool may_return(const isa::Instruction& call) const;
  // The address that the word at `place` holds once the binary is loaded.
  std::optional<uint64_t> pointer_at(uint64_t place) const;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

}  // namespace temper::cfg
