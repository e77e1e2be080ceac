#include <capstone.h>
#include <fmt/core.h>

#include "isa/aarch64/decode.h"
#include "isa/aarch64/details.h"
#include "support/error.h"

namespace temper::isa::aarch64 {
namespace {

constexpr std::string_view kUnknownWord = ".inst";

// A Capstone handle serves one thread.
class Printer {
 public:
  Printer() {
    if (cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle_) != CS_ERR_OK) {
      support::fail("this Capstone library cannot print AArch64; install a full build of it");
    }
    instruction_ = cs_malloc(handle_);
  }
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;
  ~Printer() {
    cs_free(instruction_, 1);
    cs_close(&handle_);
  }

  // Null for a word that Capstone does not know. Valid until the next call.
  const cs_insn* print(support::Bytes code, uint64_t address) {
    const uint8_t* start = code.data();
    size_t size = kInstructionSize;
    return cs_disasm_iter(handle_, &start, &size, &address, instruction_) ? instruction_ : nullptr;
  }
  const char* name(unsigned id) const { return cs_insn_name(handle_, id); }

 private:
  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

Printer& printer() {
  // Capstone 4 fills global tables on first use, with no lock.
  [[maybe_unused]] static const bool tables_are_filled =
      Printer().print(support::as_bytes("\x1f\x20\x03\xd5"), 0) != nullptr;
  thread_local Printer instance;
  return instance;
}

}  // namespace

Opcode opcode_of(support::Bytes code) {
  const cs_insn* instruction = printer().print(code, 0);
  return static_cast<Opcode>(instruction != nullptr ? instruction->id : 0);
}

std::string mnemonic(Opcode opcode) {
  const char* name = opcode == Opcode{} ? nullptr : printer().name(static_cast<unsigned>(opcode));
  return std::string(name != nullptr ? name : kUnknownWord);
}

std::string disassemble(support::Bytes code, uint64_t address) {
  const cs_insn* instruction = printer().print(code, address);
  if (instruction == nullptr) {
    return fmt::format("{} {:#010x}", kUnknownWord, support::load<uint32_t>(code.data()));
  }
  if (instruction->op_str[0] == '\0') return instruction->mnemonic;
  return fmt::format("{} {}", instruction->mnemonic, instruction->op_str);
}

}  // namespace temper::isa::aarch64
