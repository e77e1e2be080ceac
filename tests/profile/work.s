# int work(int n): tests know these instructions' offsets.
	.text
	.globl work
	.type work, @function
work:
	.cfi_startproc
	xor %eax, %eax    # 0
1:	test $1, %dil     # 2  LOOP
	jz 2f             # 6  SKIP
	add $3, %eax      # 8  ODD
2:	dec %edi          # b  EVEN
	jnz 1b            # d  AGAIN
	ret               # f  RETURN
	.cfi_endproc
	.size work, . - work
	.section .note.GNU-stack, "", @progbits
