// Hand-written functions that break what a compiler's output lets one assume.
#include "assembly.h"

  .text
// The loop starts two bytes in, where the jump to a copy would go.
FUNCTION(loops_near_entry)
  xor %eax, %eax
1:add %edi, %eax
  dec %edi
  jg 1b
  ret
END(loops_near_entry)

// Its neighbour, which seldom runs, jumps past the first instruction.
FUNCTION(entered_past_start)
  inc %edi
.Lpast_start:
  lea (%rdi,%rdi,2), %eax
  add $1000, %eax
  ret
END(entered_past_start)

FUNCTION(enters_past_start)
  jmp .Lpast_start
END(enters_past_start)

FUNCTION(falls_through)
  add $5, %edi
  add $7, %edi
END(falls_through)
  .globl fallen_into
  .type fallen_into, @function
fallen_into:
  .cfi_startproc
  imul $9, %edi, %eax
  add $1, %eax
  ret
END(fallen_into)

FUNCTION(counts_with_rcx)
  xor %eax, %eax
  mov %edi, %ecx
  jrcxz 2f
1:add %ecx, %eax
  loop 1b
  ret
2:mov $77, %eax
  ret
END(counts_with_rcx)

// Returns its answer in the carry flag, and leaves the other registers alone.
FUNCTION(carry_if_odd)
  bt $0, %edi
  jc 1f
  nop
1:ret
END(carry_if_odd)

FUNCTION(uses_carry)
  mov $40, %r11d
  mov %rdi, -64(%rsp)
  call carry_if_odd
  mov %r11d, %eax
  adc -64(%rsp), %eax
  ret
END(uses_carry)

// The flags are set before a table jump and read after it. Nothing bounds the index.
FUNCTION(flags_across_table)
  mov %edi, %eax
  lea .Lcases(%rip), %rdx
  cmp $10, %esi
  movslq (%rdx,%rax,4), %rax
  lea (%rdx,%rax), %rax
  jmp *%rax
.Lcase0:
  setl %al
  movzbl %al, %eax
  ret
.Lcase1:
  setg %al
  movzbl %al, %eax
  add $10, %eax
  ret
END(flags_across_table)

// The index runs on past another table that the function refers to.
FUNCTION(overlapping_tables)
  mov %edi, %eax
  lea .Lsecond_half(%rip), %rcx
  lea .Lhalves(%rip), %rdx
  movslq (%rdx,%rax,4), %rax
  add %rdx, %rax
  jmp *%rax
.Lhalf0:
  mov $3, %eax
  ret
.Lhalf1:
  mov $4, %eax
  ret
END(overlapping_tables)

FUNCTION(reads_own_constants)
  mov %edi, %eax
  xor 1f(%rip), %eax
  ret
1:.long 0x06060606
END(reads_own_constants)

FUNCTION(finds_own_address)
  call 1f
1:pop %rax
  lea finds_own_address(%rip), %rdx
  sub %rdx, %rax
  add %edi, %eax
  ret
END(finds_own_address)

// A fault handler would compare the program counter with this label.
FUNCTION(has_known_label)
  mov %edi, %eax
  add $3, %eax
.Lknown:
  imul %eax, %eax
  ret
END(has_known_label)

  .p2align 4
  .globl table_typed_as_function
  .type table_typed_as_function, @function
table_typed_as_function:
  .byte 1, 2, 3, 4, 1, 2, 1, 2, 1, 2, 1, 2
  .size table_typed_as_function, . - table_typed_as_function

  .section .rodata
  .p2align 2
.Lcases:
  .long .Lcase0 - .Lcases, .Lcase1 - .Lcases
.Lhalves:
  .long .Lhalf0 - .Lhalves
.Lsecond_half:
  .long .Lhalf1 - .Lhalves

  .section .data.rel.ro, "aw"
  .p2align 3
  .globl known_label
known_label:
  .quad .Lknown

  .section .note.GNU-stack, "", @progbits
