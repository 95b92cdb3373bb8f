//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The sizes of elements are worked out for so many bytes at a time, on the stack.
#define SPAN 1024
#define ONE 0
#define TWO (SPAN+64)

#define SPLAT(value, x, y) MOVL $value, AX; VMOVD AX, x; VPBROADCASTB x, y

// SHORT decodes the element at p, unless it is not short, overlaps its source or reaches before the start.
#define SHORT(p, otherwise) \
	MOVBLZX (p), AX; MOVBLZX snappyTables_length(R11)(AX*1), CX; \
	MOVL snappyTables_mask(R11)(AX*4), DX; ANDL 1(p), DX; ADDL snappyTables_high(R11)(AX*4), DX; \
	CMPL DX, CX; JCS otherwise; \
	MOVQ DI, BX; SUBQ DX, BX; CMPQ BX, R10; JCS otherwise; \
	LEAQ 1(p), DX; TESTB $3, AX; CMOVQEQ DX, BX; \
	VMOVDQU (BX), X0; VMOVDQU X0, (DI); ADDQ CX, DI

#define MOVE16(at) VMOVDQU at(BX), X0; VMOVDQU X0, at(DI)

// func decodeSnappyAVX2(dst, elements []byte, tables *snappyTables) bool
// SI and DI walk the elements and dst, which end at R8 and R9. dst starts at R10. The measured span ends at R12, and
// R13 is how far its sizes lie from its bytes.
TEXT ·decodeSnappyAVX2(SB), 0, $2176-57
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R9
	MOVQ elements_base+24(FP), SI
	MOVQ elements_len+32(FP), R8
	MOVQ tables+48(FP), R11
	MOVQ DI, R10
	ADDQ DI, R9
	ADDQ SI, R8
	SPLAT(1, X10, Y10); SPLAT(3, X11, Y11); SPLAT(0x3f, X12, Y12); SPLAT(0x70, X13, Y13); SPLAT(16, X14, Y14)
	VPXOR Y9, Y9, Y9
	VBROADCASTI128 ·iota(SB), Y8
	MOVQ SI, R12
	JMP next

measure:
	// The last elements are taken singly, so that a pair never passes the end.
	LEAQ -16(R8), R12
	CMPQ SI, R12; JCC single
	LEAQ SPAN(SI), AX
	CMPQ AX, R12; CMOVQCS AX, R12
	MOVQ R12, DX; SUBQ SI, DX
	MOVQ SP, R13; SUBQ SI, R13
	LEAQ 32(DX), BX
	XORL CX, CX
ones:
	// A literal takes tag/4+2 bytes, and a copy tag%4+1.
	VMOVDQU (SI)(CX*1), Y0
	VPAND Y11, Y0, Y1; VPSRLW $2, Y0, Y0; VPAND Y12, Y0, Y0; VPADDB Y10, Y0, Y0
	VPCMPEQB Y9, Y1, Y2; VPAND Y2, Y0, Y0; VPOR Y1, Y0, Y0; VPADDB Y10, Y0, Y0
	VMOVDQU Y0, ONE(SP)(CX*1)
	ADDQ $32, CX; CMPQ CX, BX; JCS ones
	XORL CX, CX
twos:
	// The element after a short one starts in the same 16 bytes, or in the next.
	VMOVDQU ONE(SP)(CX*1), Y0; VMOVDQU (ONE+16)(SP)(CX*1), Y1
	VPADDB Y8, Y0, Y2; VPSUBB Y14, Y2, Y3; VPADDB Y13, Y2, Y2
	VPSHUFB Y2, Y0, Y2; VPSHUFB Y3, Y1, Y3; VPOR Y2, Y3, Y2; VPADDB Y2, Y0, Y0
	VMOVDQU Y0, TWO(SP)(CX*1)
	ADDQ $32, CX; CMPQ CX, DX; JCS twos

	PCALIGN $32
pair:
	MOVBLZX ONE(SI)(R13*1), R14
	MOVBLZX TWO(SI)(R13*1), R15
	ADDQ SI, R14
	SHORT(SI, single)
	SHORT(R14, second)
	ADDQ R15, SI
next:
	CMPQ DI, R9; JHI fail
	CMPQ SI, R12; JCS pair
	CMPQ SI, R8; JCS measure
	JHI fail
	CMPQ DI, R9; JNE fail
	MOVB $1, ret+56(FP)
	VZEROUPPER
	RET

second:
	MOVQ R14, SI
single:
	MOVBLZX (SI), AX
	MOVBLZX snappyTables_length(R11)(AX*1), CX
	MOVL AX, BX
	ANDL $3, BX; JEQ literal
	CMPL BX, $3; SBBL $-1, BX // the bytes of its offset: 1, 2 or 4
	MOVL BX, DX; SHLL $3, DX
	BZHIL DX, 1(SI), DX
	ADDL snappyTables_high(R11)(AX*4), DX; JEQ fail
	LEAQ 1(SI)(BX*1), SI
	MOVQ DI, BX; SUBQ DX, BX; JCS fail; CMPQ BX, R10; JCS fail
	CMPL DX, $16; JCS repeat
	MOVE16(0); MOVE16(16); MOVE16(32); MOVE16(48)
	ADDQ CX, DI
	JMP next
repeat:
	SHLL $6, DX
	VBROADCASTI128 (BX), Y0
	VPSHUFB snappyTables_repeats(R11)(DX*1), Y0, Y1; VPSHUFB (snappyTables_repeats+32)(R11)(DX*1), Y0, Y2
	VMOVDQU Y1, (DI); VMOVDQU Y2, 32(DI)
	ADDQ CX, DI
	JMP next

literal:
	LEAQ 1(SI), BX
	CMPL CX, $60; JLS sized
	LEAL -60(CX), DX // bytes of its length
	MOVL DX, AX; SHLL $3, AX
	BZHIL AX, (BX), CX
	INCQ CX
	ADDQ DX, BX
sized:
	LEAQ (BX)(CX*1), SI; CMPQ SI, R8; JHI fail
	MOVQ DI, DX
	ADDQ CX, DI; CMPQ DI, R9; JHI fail
copy:
	VMOVDQU (BX), Y0; VMOVDQU 32(BX), Y1; VMOVDQU Y0, (DX); VMOVDQU Y1, 32(DX)
	ADDQ $64, BX; ADDQ $64, DX; CMPQ BX, SI; JCS copy
	JMP next

fail:
	MOVB $0, ret+56(FP)
	VZEROUPPER
	RET
