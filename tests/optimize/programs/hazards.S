// Each function depends on where its code lies, or is entered in a way that is easy to miss.
#include "assembly.h"

  .text
// By its name this never returns, but programs do replace it with one that only counts.
  .p2align 4
  .globl __assert_fail
  .protected __assert_fail
  .type __assert_fail, @function
__assert_fail:
  .cfi_startproc
  add $100, %eax
  ret
END(__assert_fail)

FUNCTION(survives_assertion)
  xor %eax, %eax
1:test $1, %dil
  jz 2f
  call __assert_fail
2:inc %eax
  dec %edi
  jg 1b
  ret
END(survives_assertion)

// The handler of SIGILL goes on after the trap.
FUNCTION(steps_over_trap)
  mov %edi, %eax
  cmp $6, %edi
  jne 1f
  ud2
1:add $3, %eax
  test $1, %al
  jz 2f
  neg %eax
2:ret
END(steps_over_trap)

// A table of short offsets, one of which leads two bytes past the entry.
FUNCTION(jumps_by_short_offset)
  xor %eax, %eax
.Lagain:
  add $7, %eax
  xor %ecx, %ecx
  dec %edi
  setl %cl
  lea .Loffsets(%rip), %rdx
  movswq (%rdx,%rcx,2), %rcx
  lea .Ldone(%rip), %rdx
  add %rdx, %rcx
  jmp *%rcx
.Ldone:
  ret
END(jumps_by_short_offset)

// Enters the next function by way of the padding after one too short for a patch.
FUNCTION(enters_padding)
  mov %edi, %eax
  jmp .Lpadding
END(enters_padding)

FUNCTION(tiny)
  endbr64
  mov %edi, %eax
  ret
END(tiny)
.Lpadding:
  nop
  nop

FUNCTION(after_padding)
  lea 1000(%rax,%rdi), %eax
  ret
END(after_padding)

// The handler of SIGSEGV knows each of the next three by address, and makes it return.
FUNCTION(faults_beside_switch)
  mov %edi, %eax
  and $1, %eax
  lea .Lswitch(%rip), %rdx
  movslq (%rdx,%rax,4), %rax
  add %rdx, %rax
  jmp *%rax
.Leven:
  mov %edi, %eax
  ret
.Lodd:
  xor %eax, %eax
  cmp $5, %edi
  jne 1f
LABEL(known_fault)
  mov (%rax), %eax
1:ret
END(faults_beside_switch)

FUNCTION(faults_between_labels)
  xor %eax, %eax
  cmp $5, %edi
  jne 1f
  mov (%rax), %eax
1:ret
END(faults_between_labels)
LABEL(end_of_faults)

  .section guarded, "ax", @progbits
FUNCTION(faults_in_section)
  xor %eax, %eax
  cmp $5, %edi
  jne 1f
  mov (%rax), %eax
1:ret
END(faults_in_section)
  .text

FUNCTION(return_address)
  mov (%rsp), %rax
  ret
END(return_address)

FUNCTION(finds_data_by_thunk)
  call return_address
  .set .Ldistance, .Lseventy - .
  mov .Ldistance(%rax), %eax
  add %edi, %eax
  ret
END(finds_data_by_thunk)
.Lseventy:
  .long 70

// Its argument follows the call, and happens to decode as a nop.
FUNCTION(takes_inline_argument)
  mov (%rsp), %rdx
  mov (%rdx), %eax
  addq $4, (%rsp)
  ret
END(takes_inline_argument)

FUNCTION(passes_inline_argument)
  call takes_inline_argument
  .long 0x00401f0f
  add %edi, %eax
  ret
END(passes_inline_argument)

// As in glibc's memcpy for SSSE3, a case finds its loop from the address that led to it.
FUNCTION(offsets_table_target)
  mov %edi, %eax
  and $1, %eax
  lea .Lshifts(%rip), %r9
  movslq (%r9,%rax,4), %rax
  add %rax, %r9
  jmp *%r9
.Lshift0:
  add $.Lloop0 - .Lshift0, %r9
  jmp *%r9
.Lshift1:
  mov $1, %eax
  ret
.Lloop0:
  lea 50(%rdi), %eax
  ret
END(offsets_table_target)

// Returns the label that its computed goto took.
FUNCTION(returns_label)
  and $1, %edi
  lea labels(%rip), %rdx
  mov (%rdx,%rdi,8), %rax
  jmp *%rax
.Llabel0:
  ret
.Llabel1:
  nop
  ret
END(returns_label)

// Decodes as instructions that end with a return.
BARE(constants)
  .byte 1, 2, 3, 4, 1, 2, 1, 0xc3
END_BARE(constants)

FUNCTION(reads_constants)
  mov %edi, %edi
  lea constants(%rip), %rax
  movzbl (%rax,%rdi), %eax
  ret
END(reads_constants)

FUNCTION(is_inspected)
  mov %edi, %eax
  add $1000, %eax
  ret
END(is_inspected)

// The immediate moves the operand's field away from the end of the instruction.
FUNCTION(inspects_code)
  xor %eax, %eax
  cmpb $0x89, is_inspected(%rip)
  sete %al
  ret
END(inspects_code)

// In a library, the pointer into it is a symbol and an addend.
  .p2align 4
  .globl exported
  .type exported, @function
exported:
  .cfi_startproc
  inc %edi
  lea 1000(%rdi), %eax
  ret
END(exported)

// With no unwind entry, the unwinder knows a signal frame by these very bytes.
  .p2align 4
  nop
  .globl leaves_handler
  .hidden leaves_handler
  .type leaves_handler, @function
leaves_handler:
  mov $15, %rax
  syscall
  hlt
END_BARE(leaves_handler)

// Once stripped, the constant looks like a call into the middle of the first instruction.
  .p2align 4
  .byte 0xe8
  .long 1f + 1 - (. + 4)
  ret
BARE(follows_false_call)
1:mov $0x90909090, %eax
  add %edi, %eax
  ret
END_BARE(follows_false_call)

  .section .rodata
  .p2align 2
.Lswitch:
  .long .Leven - .Lswitch, .Lodd - .Lswitch
.Lshifts:
  .long .Lshift0 - .Lshifts, .Lshift1 - .Lshifts
.Loffsets:
  .short .Lagain - .Ldone, 0

  .section .data.rel.ro, "aw"
  .p2align 3
LABEL(labels)
  .quad .Llabel0, .Llabel1
LABEL(into_exported)
  .quad exported + 2

  .section .note.GNU-stack, "", @progbits
