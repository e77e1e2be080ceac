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

.macro fill_all
  .irp reg, rax, rcx, rdx, rsi, r8, r9, r10, r11
  lea 0x12345(, %rdi, 8), %\reg
  .endr
.endm

FUNCTION(sum_all)
  .irp reg, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  add %\reg, %rax
  rol $5, %rax
  .endr
  ret
END(sum_all)

FUNCTION(only_pushes)
  PUSH(%rbx)
  POP(%rbx)
  ret
END(only_pushes)

FUNCTION(sets_low_halves)
  fill_all
  call only_pushes
  .irp reg, ax, cx, dx, si, r8w, r9w, r10w, r11w
  mov $1, %\reg
  .endr
  jmp sum_all
END(sets_low_halves)

FUNCTION(keeps_all_across_a_jump)
  call only_pushes
  jmp *sum_all_pointer(%rip)
END(keeps_all_across_a_jump)

FUNCTION(hands_all_on)
  fill_all
  call keeps_all_across_a_jump
  ret
END(hands_all_on)

// Only the rare target reads more than its first argument.
FUNCTION(passes_all_to_a_rare_target)
  PUSH(%rbx)
  lea add_three(%rip), %rbx
  test $15, %dil
  cmovz sum_all_pointer(%rip), %rbx
  fill_all
  call *%rbx
  POP(%rbx)
  ret
END(passes_all_to_a_rare_target)

FUNCTION(reads_all)
  .irp reg, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  test %\reg, %\reg
  .endr
  ret
END(reads_all)

FUNCTION(keeps_red_zone)
  fill_all
  not %rdi
  mov %rdi, -16(%rsp)
  call reads_all
  add -16(%rsp), %rax
  jmp sum_all
END(keeps_red_zone)

FUNCTION(diverts_frame)
  mov 8(%rsi), %rcx
  lea goes_back(%rip), %rax
  mov %rax, 8(%rsi)
  mov %rcx, %rsi
  ret
END(diverts_frame)

FUNCTION(lends_frame)
  PUSH(%rbp)
  mov %rsp, %rbp
  mov %rbp, %rsi
  call diverts_frame
  POP(%rbp)
  ret
END(lends_frame)

FUNCTION(reads_carry)
  call sets_carry
  mov %rdi, %rax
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

  .data
sum_all_pointer:
  .quad sum_all

  .section .note.GNU-stack, "", @progbits
