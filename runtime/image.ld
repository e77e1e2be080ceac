/* One flat image that works at any address: no writable data, and nothing to relocate. */
OUTPUT_FORMAT(binary)
SECTIONS {
  .image 0 : { *(.config) *(.text .text.*) *(.rodata .rodata.*) }
  .forbidden : { *(.data .data.* .bss .bss.* .init_array) }
  ASSERT(SIZEOF(.forbidden) == 0, "the runtime must not have data of its own")
  /DISCARD/ : { *(*) }
}
