# What lies between _text and _stext in a kernel image.
	.text
	.fill 64, 1, 0xcc
	.section .note.GNU-stack, "", @progbits
