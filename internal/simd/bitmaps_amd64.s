//go:build !purego

#include "textflag.h"

// Each function takes a multiple of eight rows, and at least eight. SI walks the rows, and DI the bitmap.

// MARKS makes AX the eight sign bits of two vectors of 64-bit lanes.
#define MARKS(a, b) VMOVMSKPD a, AX; VMOVMSKPD b, BX; SHLL $4, BX; ORL BX, AX

// NEXT stores the marks and moves on by eight rows of so many bytes.
#define NEXT(size) MOVB AX, (DI); INCQ DI; ADDQ $(8*size), SI; SUBQ $8, CX; JNE loop

#define SPLAT(r, x, y) VMOVQ r, x; VPBROADCASTQ x, y

// func withinAVX2(bitmap []byte, values []int64, least, most int64)
// AVX2 compares with signs, so both sides of value-least > most-least have theirs flipped.
TEXT ·withinAVX2(SB), NOSPLIT, $0-64
	MOVQ bitmap_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), CX
	MOVQ $0x8000000000000000, AX
	SUBQ least+48(FP), AX
	SPLAT(AX, X2, Y2)
	ADDQ most+56(FP), AX
	SPLAT(AX, X3, Y3)
loop:
	VPADDQ (SI), Y2, Y0; VPADDQ 32(SI), Y2, Y1
	VPCMPGTQ Y3, Y0, Y0; VPCMPGTQ Y3, Y1, Y1
	MARKS(Y0, Y1)
	NOTL AX
	NEXT(8)
	VZEROUPPER
	RET

// func withinFloatsAVX2(bitmap []byte, values []float64, least, most float64)
TEXT ·withinFloatsAVX2(SB), NOSPLIT, $0-64
	MOVQ bitmap_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), CX
	VBROADCASTSD least+48(FP), Y2
	VBROADCASTSD most+56(FP), Y3
loop:
	VCMPPD $0x12, (SI), Y2, Y0; VCMPPD $0x12, 32(SI), Y2, Y1 // least <= value
	VCMPPD $0x1d, (SI), Y3, Y4; VCMPPD $0x1d, 32(SI), Y3, Y5 // most >= value
	VANDPD Y4, Y0, Y0; VANDPD Y5, Y1, Y1
	MARKS(Y0, Y1)
	NEXT(8)
	VZEROUPPER
	RET

#define COMPARE(offset, out) \
	VMOVDQU offset(SI), Y4; VMOVDQU offset(DX), Y5; VPCMPGTQ Y4, Y5, out; VPCMPEQQ Y4, Y5, Y4; \
	VPAND Y2, out, out; VPAND Y3, Y4, Y4; VPOR Y4, out, out

// func compareAVX2(bitmap []byte, a, b []int64, below, equal int64)
TEXT ·compareAVX2(SB), NOSPLIT, $0-88
	MOVQ bitmap_base+0(FP), DI
	MOVQ a_base+24(FP), SI
	MOVQ a_len+32(FP), CX
	MOVQ b_base+48(FP), DX
	VPBROADCASTQ below+72(FP), Y2
	VPBROADCASTQ equal+80(FP), Y3
loop:
	COMPARE(0, Y0)
	COMPARE(32, Y1)
	MARKS(Y0, Y1)
	ADDQ $64, DX
	NEXT(8)
	VZEROUPPER
	RET

// func withinShortsAVX2(bitmap []byte, values []int32, least, most int32)
TEXT ·withinShortsAVX2(SB), NOSPLIT, $0-56
	MOVQ bitmap_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), CX
	MOVL least+48(FP), AX
	NEGL AX
	VMOVD AX, X2; VPBROADCASTD X2, Y2
	ADDL most+52(FP), AX
	VMOVD AX, X3; VPBROADCASTD X3, Y3
loop:
	VPADDD (SI), Y2, Y0
	VPMINUD Y0, Y3, Y1
	VPCMPEQD Y1, Y0, Y0
	VMOVMSKPS Y0, AX
	NEXT(4)
	VZEROUPPER
	RET

// MEMBERS gathers the word of each value that is in range, and shifts the value's bit to the sign.
#define MEMBERS(offset, out) \
	VMOVDQU offset(SI), Y5; VPSUBQ Y2, Y5, Y5; VPSRLQ $6, Y5, Y6; VPCMPGTQ Y6, Y3, Y7; \
	VPXOR out, out, out; VPGATHERQQ Y7, (DX)(Y6*8), out; VPANDN Y4, Y5, Y5; VPSLLVQ Y5, out, out

// func membersAVX2(bitmap []byte, values []int64, set []uint64, least int64)
TEXT ·membersAVX2(SB), NOSPLIT, $0-80
	MOVQ bitmap_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), CX
	MOVQ set_base+48(FP), DX
	VPBROADCASTQ set_len+56(FP), Y3
	VPBROADCASTQ least+72(FP), Y2
	MOVQ $63, AX
	SPLAT(AX, X4, Y4)
loop:
	MEMBERS(0, Y0)
	MEMBERS(32, Y1)
	MARKS(Y0, Y1)
	NEXT(8)
	VZEROUPPER
	RET

// func compressAVX2(dst, rows []int32, bitmap []byte) int
TEXT ·compressAVX2(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DX
	MOVQ rows_base+24(FP), SI
	MOVQ rows_len+32(FP), CX
	MOVQ bitmap_base+48(FP), DI
	LEAQ ·bitPlaces(SB), R8
	XORL BX, BX
loop:
	MOVBLZX (DI), AX
	VPMOVZXBD (R8)(AX*8), Y0
	VPERMD (SI), Y0, Y0
	VMOVDQU Y0, (DX)(BX*4)
	POPCNTL AX, AX
	ADDQ AX, BX
	INCQ DI; ADDQ $32, SI; SUBQ $8, CX; JNE loop
	MOVQ BX, ret+72(FP)
	VZEROUPPER
	RET

// func expandAVX2(dst, src []int32, bitmap []byte, filler int32) (done, taken int)
// It stops when src has fewer than eight left.
TEXT ·expandAVX2(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DX
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R9
	MOVQ bitmap_base+48(FP), DI
	MOVL filler+72(FP), AX
	VMOVD AX, X2; VPBROADCASTD X2, Y2
	LEAQ ·bitRanks(SB), R8
	SUBQ $8, R9
	XORL BX, BX
	XORL CX, CX
loop:
	CMPQ BX, R9; JGT end
	MOVBLZX (DI), AX
	VPMOVSXBD (R8)(AX*8), Y0
	VPERMD (SI)(BX*4), Y0, Y1
	VBLENDVPS Y0, Y2, Y1, Y1
	VMOVDQU Y1, (DX)(CX*4)
	POPCNTL AX, AX
	ADDQ AX, BX
	INCQ DI; ADDQ $8, CX; CMPQ CX, dst_len+8(FP); JNE loop
end:
	MOVQ CX, done+80(FP)
	MOVQ BX, taken+88(FP)
	VZEROUPPER
	RET

// func widenAVX2(dst []int64, values []int32)
TEXT ·widenAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), CX
loop:
	VPMOVSXDQ (SI), Y0; VPMOVSXDQ 16(SI), Y1
	VMOVDQU Y0, (DI); VMOVDQU Y1, 32(DI)
	ADDQ $64, DI; ADDQ $32, SI; SUBQ $8, CX; JNE loop
	VZEROUPPER
	RET

#define LOWER(by, least) VPCMPGTQ by, least, Y6; VBLENDVPD Y6, by, least, least
#define RAISE(by, most) VPCMPGTQ most, by, Y7; VBLENDVPD Y7, by, most, most

// func extentAVX2(lanes *[2][4]int64, values []int64)
TEXT ·extentAVX2(SB), NOSPLIT, $0-32
	MOVQ lanes+0(FP), DI
	MOVQ values_base+8(FP), SI
	MOVQ values_len+16(FP), CX
	VMOVDQU (SI), Y2; VMOVDQA Y2, Y3; VMOVDQA Y2, Y4; VMOVDQA Y2, Y5
loop:
	VMOVDQU (SI), Y0; VMOVDQU 32(SI), Y1
	LOWER(Y0, Y2); RAISE(Y0, Y3)
	LOWER(Y1, Y4); RAISE(Y1, Y5)
	ADDQ $64, SI; SUBQ $8, CX; JNE loop
	LOWER(Y4, Y2); RAISE(Y5, Y3)
	VMOVDQU Y2, (DI); VMOVDQU Y3, 32(DI)
	VZEROUPPER
	RET

// func ranksBMI(ranks []int32, values []int64, set []uint64, before []int32, least int64)
// It takes any number of rows from one. Go checks the processor for each count of bits, and branches for the minimum.
TEXT ·ranksBMI(SB), NOSPLIT, $0-104
	MOVQ ranks_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), R11
	MOVQ set_base+48(FP), R8
	MOVQ set_len+56(FP), R9
	MOVQ before_base+72(FP), R10
	MOVQ least+96(FP), R12
	DECQ R9
	XORL CX, CX
loop:
	MOVQ (SI)(CX*8), AX
	SUBQ R12, AX
	MOVQ AX, BX
	SHRQ $6, BX
	CMPQ BX, R9; CMOVQHI R9, BX
	NOTL AX
	SHLXQ AX, (R8)(BX*8), DX
	POPCNTQ DX, AX
	ADDL (R10)(BX*4), AX
	SARQ $63, DX
	ANDL DX, AX
	DECL AX
	MOVL AX, (DI)(CX*4)
	INCQ CX; CMPQ CX, R11; JNE loop
	RET
