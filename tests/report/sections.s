# Code at known addresses: .small shares the last 64-byte bucket of .text. Link it with -Ttext.
        .text
        .globl _start, __hot_start, __hot_end
        .type _start, @function
_start:
        .fill 64, 1, 0x90
__hot_start:
        .fill 128, 1, 0x90
__hot_end:
        .fill 16, 1, 0x90

        .section .small, "ax"
        .fill 16, 1, 0x90
