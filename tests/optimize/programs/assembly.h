// clang-format off
#define BARE(name) .p2align 4; .globl name; .hidden name; .type name, @function; name:
#define END_BARE(name) .size name, . - name
#define FUNCTION(name) BARE(name) .cfi_startproc
#define END(name) .cfi_endproc; END_BARE(name)
#define LABEL(name) .globl name; .hidden name; name:
#define PUSH(reg) push reg; .cfi_adjust_cfa_offset 8
#define POP(reg) pop reg; .cfi_adjust_cfa_offset -8
