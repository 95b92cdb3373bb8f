//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "macros_amd64.h"

// LOAD reads the i-th eight keys, as far as K7 has bits for them, and zeroes their ranks.
#define LOAD(i, keys, ranks) KSHIFTRQ $(8*i), K7, K1; VMOVDQU64.Z (64*i)(SI), K1, keys; VPXORQ ranks, ranks, ranks

// RANK adds one to the rank of each key above Z16.
#define RANK(keys, ranks) VPCMPUQ $1, keys, Z16, K1; VPSUBQ Z17, ranks, K1, ranks

#define SAVE(i, keys, ranks) VMOVDQU64 keys, (64*i)(SP); VPMOVQB ranks, (512+8*i)(SP)

// A key's place is the number of keys below it. Counting them takes no unpredictable branch.
// func sortFewAVX512(dst, src []uint64)
TEXT ·sortFewAVX512(SB), NOSPLIT, $576-48
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	TESTQ CX, CX
	JEQ  done
	MOVQ $-1, AX
	VPBROADCASTQ AX, Z17
	BZHIQ CX, AX, AX
	KMOVQ AX, K7
	XORL BX, BX
	CMPQ CX, $32
	JGT  sixtyFour
	CMPQ CX, $16
	JGT  thirtyTwo

sixteen:
	LOAD(0, Z0, Z8)
	LOAD(1, Z1, Z9)

sixteenRank:
	VPBROADCASTQ (SI)(BX*8), Z16
	RANK(Z0, Z8)
	RANK(Z1, Z9)
	INCQ BX
	CMPQ BX, CX
	JLT  sixteenRank
	SAVE(0, Z0, Z8)
	SAVE(1, Z1, Z9)
	JMP  place

thirtyTwo:
	LOAD(0, Z0, Z8)
	LOAD(1, Z1, Z9)
	LOAD(2, Z2, Z10)
	LOAD(3, Z3, Z11)

thirtyTwoRank:
	VPBROADCASTQ (SI)(BX*8), Z16
	RANK(Z0, Z8)
	RANK(Z1, Z9)
	RANK(Z2, Z10)
	RANK(Z3, Z11)
	INCQ BX
	CMPQ BX, CX
	JLT  thirtyTwoRank
	SAVE(0, Z0, Z8)
	SAVE(1, Z1, Z9)
	SAVE(2, Z2, Z10)
	SAVE(3, Z3, Z11)
	JMP  place

sixtyFour:
	LOAD(0, Z0, Z8)
	LOAD(1, Z1, Z9)
	LOAD(2, Z2, Z10)
	LOAD(3, Z3, Z11)
	LOAD(4, Z4, Z12)
	LOAD(5, Z5, Z13)
	LOAD(6, Z6, Z14)
	LOAD(7, Z7, Z15)

sixtyFourRank:
	VPBROADCASTQ (SI)(BX*8), Z16
	RANK(Z0, Z8)
	RANK(Z1, Z9)
	RANK(Z2, Z10)
	RANK(Z3, Z11)
	RANK(Z4, Z12)
	RANK(Z5, Z13)
	RANK(Z6, Z14)
	RANK(Z7, Z15)
	INCQ BX
	CMPQ BX, CX
	JLT  sixtyFourRank
	SAVE(0, Z0, Z8)
	SAVE(1, Z1, Z9)
	SAVE(2, Z2, Z10)
	SAVE(3, Z3, Z11)
	SAVE(4, Z4, Z12)
	SAVE(5, Z5, Z13)
	SAVE(6, Z6, Z14)
	SAVE(7, Z7, Z15)

place:
	MOVBLZX 511(SP)(CX*1), AX
	MOVQ -8(SP)(CX*8), DX
	MOVQ DX, (DI)(AX*8)
	DECQ CX
	JNE  place
	VZEROUPPER

done:
	RET

// func differingAVX512(data []byte, entries []uint64, mask uint64) (bits uint64, ok bool)
TEXT ·differingAVX512(SB), NOSPLIT, $0-65
	ENTRIES
	MOVB $0, ok+64(FP)
	JLT  done
	TESTQ CX, CX
	JEQ  done
	OFFSET
	VMOVDQU8 (SI)(AX*1), Z0
	VPXORQ Z1, Z1, Z1

entry:
	OFFSET
	VPTERNLOGQ $0xf6, (SI)(AX*1), Z0, Z1 // Z1 |= Z0 ^ row
	ADDQ $8, DI
	DECQ CX
	JNE  entry
	VPTESTMB Z1, Z1, K1
	KMOVQ K1, AX
	MOVQ AX, bits+56(FP)
	MOVB $1, ok+64(FP)

done:
	VZEROUPPER
	RET

#define GATHER VPERMB (SI)(AX*1), Z1, Z0; VMOVQ X0, BX; ANDQ R10, BX

// func refillAVX512(data []byte, entries []uint64, mask, places uint64) (bits uint64, ok bool)
TEXT ·refillAVX512(SB), NOSPLIT, $0-73
	ENTRIES
	MOVB $0, ok+72(FP)
	JLT  done

	// Z1 lists the chosen bytes, the first in lane 7. R10 keeps those that exist and are outside mask.
	MOVQ places+56(FP), AX
	KMOVQ AX, K1
	VMOVDQU8 ·iota(SB), Z1
	VPCOMPRESSB.Z Z1, K1, Z1
	VMOVQ X1, BX
	BSWAPQ BX
	VMOVQ BX, X1
	POPCNTQ AX, AX
	MOVQ $-1, R10
	CMPQ AX, $8
	JGE  start
	SHLQ $3, AX
	SHRXQ AX, R10, R10
	NOTQ R10

start:
	ANDNQ R10, R8, R10
	REFILL

// func countBelowAVX512(counts []uint16, values, nodes []uint64, levels int)
TEXT ·countBelowAVX512(SB), NOSPLIT, $0-80
	MOVQ counts_base+0(FP), DI
	MOVQ values_base+24(FP), SI
	MOVQ values_len+32(FP), CX
	MOVQ nodes_base+48(FP), R8
	MOVQ levels+72(FP), R9
	TESTQ CX, CX
	JEQ  done

	// Node n's children are 16n+1 to 16n+16. R10 is where the level below the last would start.
	XORL R10, R10
	MOVQ R9, DX

past:
	SHLQ $4, R10
	INCQ R10
	DECQ DX
	JNE  past

value:
	VPBROADCASTQ (SI), Z0
	XORL BX, BX
	MOVQ R9, DX

level:
	SHLQ $4, BX
	VPCMPUQ $6, (R8)(BX*8), Z0, K1
	VPCMPUQ $6, 64(R8)(BX*8), Z0, K2
	KUNPCKBW K1, K2, K1
	KMOVW K1, AX
	POPCNTL AX, AX
	LEAQ 1(BX)(AX*1), BX
	DECQ DX
	JNE  level
	SUBQ R10, BX
	MOVW BX, (DI)
	ADDQ $8, SI
	ADDQ $2, DI
	DECQ CX
	JNE  value
	VZEROUPPER

done:
	RET
