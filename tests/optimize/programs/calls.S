// Callees and callers that inlining or promotion could break.

#include "assembly.h"

  .text
FUNCTION(add_three)
  lea 3(%rdi), %rax
  ret
END(add_three)

// As GCC does when it can see that the callee leaves r11 alone.
FUNCTION(keeps_scratch)
  mov %rdi, %r11
  call add_three
  add %r11, %rax
  ret
END(keeps_scratch)

FUNCTION(in_between)
  call add_three
  inc %rax
  ret
END(in_between)

FUNCTION(keeps_scratch_deeply)
  lea 9(%rdi), %r11
  call in_between
  imul %r11, %rax
  ret
END(keeps_scratch_deeply)

FUNCTION(takes_scratch)
  lea 1(%r11, %r11), %rax
  ret
END(takes_scratch)

FUNCTION(passes_scratch)
  mov %rdi, %r11
  call takes_scratch
  lea takes_scratch(%rip), %rcx
  mov %rax, %r11
  call *%rcx
  ret
END(passes_scratch)

FUNCTION(sets_carry)
  cmp $5, %dil
  ret
END(sets_carry)

// Its indirect call lets it destroy r11, so the other call is inlined.
FUNCTION(reads_carry)
  push %rdi
  .cfi_adjust_cfa_offset 8
  lea add_three(%rip), %rcx
  call *%rcx
  mov %rax, %rdi
  call sets_carry
  pop %rax
  .cfi_adjust_cfa_offset -8
  adc $0, %rax
  ret
END(reads_carry)

FUNCTION(wasteful)
  push %rbp
  mov %rsp, %rbp
  pop %rbp
  mov %rdi, %rcx
  mov %rcx, %rdi
  mov %rsi, %rsi
  lea 1(%rdi), %rax
  movabs $7, %rax
  cmp $0, %rcx
  cmovne %rcx, %rax
  ret
END(wasteful)

// A jump that looks like a return.
FUNCTION(jumps_by_return)
  lea add_three(%rip), %rax
  push %rax
  ret
END(jumps_by_return)

FUNCTION(replaces_return_address)
  mov (%rsp), %rsi
  lea goes_back(%rip), %rax
  mov %rax, (%rsp)
  ret
END(replaces_return_address)

FUNCTION(goes_back)
  lea 40(%rdi), %rax
  push %rsi
  ret
END(goes_back)

// switch_stacks(void** save, void* load)
FUNCTION(switch_stacks)
  push %rbx
  push %rbp
  push %r12
  push %r13
  push %r14
  push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15
  pop %r14
  pop %r13
  pop %r12
  pop %rbp
  pop %rbx
  ret
END(switch_stacks)

  .section .note.GNU-stack, "", @progbits
