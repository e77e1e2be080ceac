// The start of the injected code: room for runtime::Config, and the routines that it lists.

  .section .config, "a"
  .globl temper_config
  .hidden temper_config
temper_config:
  .long check_process - temper_config, check_thread - temper_config
  .long count_target - temper_config, predict - temper_config
  .balign 256, 0

// Saves the flags, which the compiled function does not, and passes it a runtime::Frame.
.macro routine name, function, popped
  .balign 32
\name:
  push %rax
  lahf
  seto %al
  push %rax
  push %rdi
  mov %rsp, %rdi
  call \function
  pop %rdi
  pop %rax
  add $127, %al  // overflows if al is 1
  sahf
  pop %rax
.if \popped
  ret $\popped
.else
  ret
.endif
.endm

  .text
  routine check_process, temper_check, 0
  routine check_thread, temper_check, 128
  routine count_target, temper_count_target, 8
  routine predict, temper_predict, 8

  .section .note.GNU-stack, "", @progbits
