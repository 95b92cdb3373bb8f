//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "macros_amd64.h"

// AVX2 compares only signed integers, so both sides have their top bit flipped by Y15.
#define LOAD_FLIP VPCMPEQQ Y15, Y15, Y15; VPSLLQ $63, Y15, Y15

// LOAD reads the i-th four keys from R8 on, as far as Y13 counts, saves them, and zeroes their ranks.
#define LOAD(i, keys, ranks) \
	VPMOVZXBQ ·iota+(4*i)(SB), Y12; VPCMPGTQ Y12, Y13, Y12; VPMASKMOVQ (32*i)(SI)(R8*8), Y12, keys; \
	VMOVDQU keys, (32*i)(SP)(R8*8); VPXOR Y15, keys, keys; VPXOR ranks, ranks, ranks

// RANK adds one to the rank of each key above Y14.
#define RANK(keys, ranks) VPCMPGTQ Y14, keys, Y12; VPSUBQ Y12, ranks, ranks

// A key's place is the number of keys below it, which is counted for 16 keys at a time.
// func sortFewAVX2(dst, src []uint64)
TEXT ·sortFewAVX2(SB), 0, $1024-48
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	TESTQ CX, CX
	JEQ  done
	LOAD_FLIP
	XORL R8, R8

sixteen:
	MOVQ CX, AX
	SUBQ R8, AX
	VMOVQ AX, X13
	VPBROADCASTQ X13, Y13
	LOAD(0, Y0, Y4)
	LOAD(1, Y1, Y5)
	LOAD(2, Y2, Y6)
	LOAD(3, Y3, Y7)
	MOVQ CX, BX

rank:
	VPBROADCASTQ -8(SI)(BX*8), Y14
	VPXOR Y15, Y14, Y14
	RANK(Y0, Y4)
	RANK(Y1, Y5)
	RANK(Y2, Y6)
	RANK(Y3, Y7)
	DECQ BX
	JNE  rank
	VMOVDQU Y4, 512(SP)(R8*8)
	VMOVDQU Y5, 544(SP)(R8*8)
	VMOVDQU Y6, 576(SP)(R8*8)
	VMOVDQU Y7, 608(SP)(R8*8)
	ADDQ $16, R8
	CMPQ R8, CX
	JLT  sixteen

place:
	MOVQ 504(SP)(CX*8), AX
	MOVQ -8(SP)(CX*8), DX
	MOVQ DX, (DI)(AX*8)
	DECQ CX
	JNE  place
	VZEROUPPER

done:
	RET

// func differingAVX2(data []byte, entries []uint64, mask uint64) (bits uint64, ok bool)
TEXT ·differingAVX2(SB), NOSPLIT, $0-65
	ENTRIES
	MOVB $0, ok+64(FP)
	JLT  done
	TESTQ CX, CX
	JEQ  done
	OFFSET
	VMOVDQU (SI)(AX*1), Y0
	VMOVDQU 32(SI)(AX*1), Y1
	VPCMPEQB Y2, Y2, Y2                  // the bytes that agree
	VPCMPEQB Y3, Y3, Y3

entry:
	OFFSET
	VPCMPEQB (SI)(AX*1), Y0, Y4
	VPCMPEQB 32(SI)(AX*1), Y1, Y5
	VPAND Y4, Y2, Y2
	VPAND Y5, Y3, Y3
	ADDQ $8, DI
	DECQ CX
	JNE  entry
	VPMOVMSKB Y2, AX
	VPMOVMSKB Y3, BX
	SHLQ $32, BX
	ORQ  BX, AX
	NOTQ AX
	MOVQ AX, bits+56(FP)
	MOVB $1, ok+64(FP)

done:
	VZEROUPPER
	RET

// NEXT_PLACE shifts the place of the next chosen byte into BX, or 64 if there is none.
#define NEXT_PLACE TZCNTQ AX, DX; BLSRQ AX, AX; SHLQ $8, BX; ORQ DX, BX

// SHUFFLE_FOR makes the control that takes the places in Y0 from 32 bytes of the window, and is 128 or more for the rest.
#define SHUFFLE_FOR(start, control) \
	VPBROADCASTB ·iota+start(SB), X4; VPBROADCASTB ·iota+(start+16)(SB), X5; VINSERTI128 $1, X5, Y4, Y4; \
	VPSUBB Y4, Y0, control; VPADDUSB Y3, control, control

#define GATHER \
	VMOVDQU (SI)(AX*1), Y4; VMOVDQU 32(SI)(AX*1), Y5; VPSHUFB Y1, Y4, Y4; VPSHUFB Y2, Y5, Y5; \
	VPOR Y4, Y5, Y4; VEXTRACTI128 $1, Y4, X5; VPOR X4, X5, X4; VMOVQ X4, BX; ANDNQ BX, R8, BX

// func refillAVX2(data []byte, entries []uint64, mask, places uint64) (bits uint64, ok bool)
TEXT ·refillAVX2(SB), NOSPLIT, $0-73
	ENTRIES
	MOVB $0, ok+72(FP)
	JLT  done
	MOVQ places+56(FP), AX
	NEXT_PLACE; NEXT_PLACE; NEXT_PLACE; NEXT_PLACE; NEXT_PLACE; NEXT_PLACE; NEXT_PLACE; NEXT_PLACE
	VMOVQ BX, X0
	VPBROADCASTQ X0, Y0
	MOVL $(128-16), AX
	VMOVD AX, X3
	VPBROADCASTB X3, Y3
	SHUFFLE_FOR(0, Y1)
	SHUFFLE_FOR(32, Y2)
	REFILL

#define ABOVE(i, result) VPXOR (32*i)(R8)(BX*8), Y15, result; VPCMPGTQ result, Y0, result

// func countBelowAVX2(counts []uint16, values, nodes []uint64, levels int)
TEXT ·countBelowAVX2(SB), NOSPLIT, $0-80
	MOVQ counts_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), CX
	MOVQ nodes_base+48(FP), R8
	MOVQ levels+72(FP), R9
	TESTQ CX, CX
	JEQ  done
	LOAD_FLIP
	MOVL $128, R10                       // the level's size
	XORL R11, R11                        // the keys in a node, or for the root, which is node 0, none

	// A level at a time, so that the searches overlap. Each count is a node's number within its level.
level:
	XORL DX, DX

value:
	VPBROADCASTQ (SI)(DX*8), Y0
	VPXOR Y15, Y0, Y0
	MOVWLZX (DI)(DX*2), BX
	IMULL R11, BX
	ABOVE(0, Y1)
	ABOVE(1, Y2)
	ABOVE(2, Y3)
	ABOVE(3, Y4)
	VPACKSSDW Y1, Y2, Y1
	VPACKSSDW Y3, Y4, Y3
	VPACKSSDW Y1, Y3, Y1
	VPMOVMSKB Y1, AX                     // two bits for each key
	POPCNTL AX, AX
	SHRL $1, AX
	ADDL AX, BX
	MOVW BX, (DI)(DX*2)
	INCQ DX
	CMPQ DX, CX
	JLT  value
	ADDQ R10, R8
	SHLQ $4, R10
	MOVL $16, R11
	DECQ R9
	JNE  level

done:
	VZEROUPPER
	RET
