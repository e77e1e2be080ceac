// The emulated thread's flags stay in the real flags register, so these routines may not change
// them: they do arithmetic with lea, and test for zero with jrcxz.

#include "emulate/routines.h"

#include "emulate/vector_registers.h"

namespace temper::emulate {
namespace {

using enum Gpr;

constexpr std::array kCalleeSaved = {Rbx, Rbp, Gpr{12}, Gpr{13}, Gpr{14}, R15};
constexpr int kLdmxcsr = 2;
constexpr int kXsave = 4;
constexpr int kXrstor = 5;

class RoutineWriter {
 public:
  explicit RoutineWriter(Machine& machine)
      : machine_(machine), out_(machine.code.routines.data()) {}

  Routines write_all() {
    routines_.enter = reinterpret_cast<void (*)()>(write_enter());
    leave_ = write_leave();
    routines_.link = write_request({.need = Need::Link});
    routines_.assist = write_request({.need = Need::Assist});
    for (size_t why = 0; why < routines_.end.size(); ++why) {
      routines_.end[why] = write_request({.ending = static_cast<Ending>(why)});
    }
    for (const Gpr gpr : kAddressRegisters) {
      auto& by_size = routines_.locate[static_cast<size_t>(gpr)];
      for (size_t log = 0; log < by_size.size(); ++log) by_size[log] = write_locate(gpr, 1 << log);
    }
    routines_.push = write_push();
    routines_.pop = write_pop();
    routines_.log_direct = write_log_direct();
    routines_.log_indirect = write_log_indirect();
    return routines_;
  }

 private:
  uint8_t* begin() {
    out_.skip(-reinterpret_cast<uintptr_t>(out_.position()) % 64);
    return out_.position();
  }

  void for_each_live_register(const auto& visit) {
    for (uint8_t number = 0; number < 16; ++number) {
      if (Gpr{number} != Rsp) visit(Gpr{number}, &machine_[Gpr{number}]);
    }
  }

  void move_extended_state(int instruction) {
    out_.set(Rax, kEmulatedState);
    out_.set(Rdx, 0);
    out_.state_instruction(instruction, &machine_.registers.extended);
  }

  uint8_t* write_enter() {
    uint8_t* start = begin();
    for (const Gpr gpr : kCalleeSaved) out_.push(gpr);
    out_.store(&machine_.caller_stack, Rsp);
    move_extended_state(kXrstor);
    out_.load(Rsp, static_cast<const void*>(&machine_.resume_stack));
    out_.push_from(&machine_.registers.flags);
    out_.bytes({0x9d});  // popfq
    for_each_live_register([&](Gpr gpr, uint64_t* slot) { out_.load(gpr, slot); });
    out_.ret();
    return start;
  }

  // Takes a Request on the stack.
  const uint8_t* write_leave() {
    const uint8_t* start = begin();
    for_each_live_register([&](Gpr gpr, uint64_t* slot) { out_.store(slot, gpr); });
    out_.pop(Rax);
    out_.store32(&machine_.request, Rax);
    out_.bytes({0x9c, 0xfc});  // pushfq; cld
    out_.pop_to(&machine_.registers.flags);
    out_.store(static_cast<const void*>(&machine_.resume_stack), Rsp);
    move_extended_state(kXsave);
    out_.state_instruction(kLdmxcsr, &machine_.default_mxcsr);
    if (__builtin_cpu_supports("avx")) out_.bytes({0xc5, 0xf8, 0x77});  // vzeroupper
    out_.load(Rsp, &machine_.caller_stack);
    for (auto gpr = kCalleeSaved.rbegin(); gpr != kCalleeSaved.rend(); ++gpr) out_.pop(*gpr);
    out_.ret();
    return start;
  }

  const uint8_t* write_request(Request request) {
    const uint8_t* start = out_.position();
    out_.push_constant(std::bit_cast<int32_t>(request));
    out_.jump(leave_);
    return start;
  }

  void save_scratch() {
    out_.push(Rax);
    out_.push(Rcx);
  }
  void restore_scratch() {
    out_.pop(Rcx);
    out_.pop(Rax);
  }

  // Turns the index in ax into the address of its entry in rax, and loads the key into rcx.
  void find_entry(const Table& table) {
    out_.bytes({0x0f, 0xb7, 0xc0});  // movzx eax, ax
    out_.lea32(Rax, at(Rax, Rax, 1));
    out_.lea(Rcx, &table);
    out_.lea(Rax, at(Rcx, Rax, 8));
    out_.load(Rcx, at(Rax));
  }

  void put_page_number_in_ax(Gpr address) {
    if (__builtin_cpu_supports("bmi2")) {
      out_.bytes({0xc4, 0xe3, 0x7b, 0xf0, 0xc0 | static_cast<int>(address), 12});  // rorx eax
      return;
    }
    out_.lea32(Rax, at(None, address, 8));
    out_.lea32(Rax, at(Rax, Rax, 1));
    out_.bytes({0x0f, 0xc8, 0x86, 0xe0});  // bswap eax; xchg al, ah
  }

  const uint8_t* write_locate(Gpr address, uint8_t size) {
    const uint8_t* start = begin();
    save_scratch();
    put_page_number_in_ax(address);
    find_entry(machine_.pages);
    // The last byte's distance from the entry's page, times 16, must fit in 16 bits.
    out_.lea(Rcx, at(Rcx, address, 1, size - 1));
    out_.lea(Rcx, at(None, Rcx, 8));
    out_.lea(Rcx, at(Rcx, Rcx, 1));
    out_.bytes({0x66, 0xb9, 0, 0});  // mov cx, 0
    uint8_t* hit = out_.jump_if_rcx_zero();
    restore_scratch();
    write_request({.need = Need::Memory, .gpr = address, .size = size});
    out_.land(hit);
    out_.load(Rcx, at(Rax, offsetof(TableEntry, value)));
    out_.lea(address, at(address, Rcx, 1));
    restore_scratch();
    out_.ret();
    return start;
  }

  const uint8_t* write_push() {
    const uint8_t* start = begin();
    out_.push(Rsi);
    out_.push(Rdi);
    out_.load(Rsi, &machine_[Rsp]);
    out_.lea(Rsi, at(Rsi, -8));
    out_.store(&machine_[Rsp], Rsi);
    out_.call(routines_.locator(Rsi, 8));
    out_.load(Rdi, at(Rsp, 24));
    out_.store(at(Rsi), Rdi);
    out_.pop(Rdi);
    out_.pop(Rsi);
    out_.ret(1);
    return start;
  }

  const uint8_t* write_pop() {
    const uint8_t* start = begin();
    out_.push(Rsi);
    out_.load(Rsi, &machine_[Rsp]);
    out_.lea(Rsi, at(Rsi, 8));
    out_.store(&machine_[Rsp], Rsi);
    out_.lea(Rsi, at(Rsi, -8));
    out_.call(routines_.locator(Rsi, 8));
    out_.load(Rsi, at(Rsi));
    out_.store(at(Rsp, 16), Rsi);
    out_.pop(Rsi);
    out_.ret();
    return start;
  }

  // Saves rax, rcx and rdx, and logs the site; leaves its index in rcx.
  void log_site() {
    save_scratch();
    out_.push(Rdx);
    out_.load(Rcx, &machine_.branches_left);
    out_.load32(Rdx, at(Rsp, 32));
    out_.lea(Rax, &machine_.logged_sites);
    out_.store32(at(Rax, Rcx, 4), Rdx);
  }

  // Returns the jump that is taken when the log is full.
  uint8_t* count_branch() {
    out_.lea(Rcx, at(Rcx, -1));
    out_.store(&machine_.branches_left, Rcx);
    return out_.jump_if_rcx_zero();
  }

  void end_when_full(uint8_t* full) {
    out_.land(full);
    out_.pop(Rdx);
    restore_scratch();
    out_.jump(routines_.ending(Ending::Complete));
  }

  void return_from_log(int arguments) {
    out_.pop(Rdx);
    restore_scratch();
    out_.ret(arguments);
  }

  const uint8_t* write_log_direct() {
    const uint8_t* start = begin();
    log_site();
    uint8_t* full = count_branch();
    return_from_log(1);
    end_when_full(full);
    return start;
  }

  const uint8_t* write_log_indirect() {
    const uint8_t* lookup = write_request({.need = Need::Lookup});
    const uint8_t* start = begin();
    log_site();
    out_.load(Rdx, at(Rsp, 40));
    out_.lea(Rax, &machine_.logged_targets);
    out_.store(at(Rax, Rcx, 8), Rdx);
    uint8_t* full = count_branch();

    out_.lea32(Rax, at(Rdx));
    find_entry(machine_.jumps);
    out_.lea(Rcx, at(Rcx, Rdx, 1));
    out_.load(Rax, at(Rax, offsetof(TableEntry, value)));
    uint8_t* hit = out_.jump_if_rcx_zero();
    out_.store(&machine_.target, Rdx);
    out_.lea(Rax, lookup);
    out_.land(hit);
    out_.store(&machine_.destination, Rax);
    return_from_log(2);

    end_when_full(full);
    return start;
  }

  Machine& machine_;
  Emitter out_;
  Routines routines_;
  const uint8_t* leave_ = nullptr;
};

}  // namespace

Routines emit_routines(Machine& machine) {
  machine.default_mxcsr = __builtin_ia32_stmxcsr();
  return RoutineWriter(machine).write_all();
}

}  // namespace temper::emulate
