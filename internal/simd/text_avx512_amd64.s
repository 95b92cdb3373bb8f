//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "macros_amd64.h"

// The bytes 0 to 63.
DATA ·iota+0(SB)/8, $0x0706050403020100
DATA ·iota+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA ·iota+16(SB)/8, $0x1716151413121110
DATA ·iota+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA ·iota+32(SB)/8, $0x2726252423222120
DATA ·iota+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA ·iota+48(SB)/8, $0x3736353433323130
DATA ·iota+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL ·iota(SB), RODATA|NOPTR, $64

// FIRST sets K1 to the first n lanes, for n up to 64. R15 must be all ones.
#define FIRST(n) BZHIQ n, R15, AX; KMOVQ AX, K1

#define LOAD_SET(p) \
	VPBROADCASTB 0(p), Z1; VPBROADCASTB 1(p), Z2; VPBROADCASTB 2(p), Z3; \
	VPBROADCASTB 3(p), Z4; VPBROADCASTB 4(p), Z5

// MATCH_SET compares the K1 lanes of Z0 with the set: K2 for its first byte, K3 for its second, K4 for any.
#define MATCH_SET \
	VPCMPEQB Z0, Z1, K1, K2; VPCMPEQB Z0, Z2, K1, K3; VPCMPEQB Z0, Z3, K1, K4; \
	VPCMPEQB Z0, Z4, K1, K5; VPCMPEQB Z0, Z5, K1, K6; \
	KORQ K2, K3, K7; KORQ K4, K5, K4; KORQ K6, K7, K7; KORQ K4, K7, K4

// COPY moves CX bytes from SI to DI and leaves DI after them.
#define COPY \
whole: \
	CMPQ CX, $64; JBE rest; \
	VMOVDQU8 (SI), Z0; VMOVDQU8 Z0, (DI); \
	ADDQ $64, SI; ADDQ $64, DI; SUBQ $64, CX; JMP whole; \
rest: \
	FIRST(CX); VMOVDQU8.Z (SI), K1, Z0; VMOVDQU8 Z0, K1, (DI); ADDQ CX, DI

#define TEST_HIGH VPMOVB2M Z9, K1; KORTESTQ K1, K1

// func findAVX512(data []byte, set *Set, base uint32, positions []uint32, counts *Counts) int
TEXT ·findAVX512(SB), NOSPLIT, $0-80
	MOVQ set+24(FP), AX
	LOAD_SET(AX)
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), CX              // bytes left
	MOVQ positions_base+40(FP), DI
	MOVQ positions_len+48(FP), R8
	SUBQ $const_FindSlack, R8            // the most found at which a step may start
	MOVL base+32(FP), AX
	VPBROADCASTD AX, Z6                  // the position of this step's first byte
	MOVL $64, AX
	VPBROADCASTD AX, Z7
	VMOVDQU8 ·iota(SB), Z8
	VPXORQ Z9, Z9, Z9                    // all bytes ored
	XORL R9, R9                          // found
	XORL R10, R10                        // first
	XORL R11, R11                        // second
	MOVQ $-1, R15
	KMOVQ R15, K1

step:
	CMPQ R9, R8
	JGT  done
	CMPQ CX, $64
	JGE  search
	TESTQ CX, CX
	JLE  done
	FIRST(CX)

search:
	VMOVDQU8.Z (SI), K1, Z0
	VPORQ Z0, Z9, Z9
	MATCH_SET
	KMOVQ K2, AX
	POPCNTQ AX, AX
	ADDQ AX, R10
	KMOVQ K3, AX
	POPCNTQ AX, AX
	ADDQ AX, R11
	KMOVQ K4, BX
	POPCNTQ BX, BX
	VPCOMPRESSB.Z Z8, K4, Z10
	LEAQ (DI)(R9*4), DX
	ADDQ BX, R9

store:
	VPMOVZXBD X10, Z11
	VPADDD Z6, Z11, Z11
	VMOVDQU32 Z11, (DX)
	SUBQ $16, BX
	JLE  next
	VALIGND $4, Z10, Z10, Z10
	ADDQ $64, DX
	JMP  store

next:
	VPADDD Z7, Z6, Z6
	ADDQ $64, SI
	SUBQ $64, CX
	JMP  step

done:
	FOUND

// func indexAnyAVX512(values []string, set *Set, bound uint64) int
TEXT ·indexAnyAVX512(SB), NOSPLIT, $0-48
	MOVQ bound+32(FP), AX
	VPBROADCASTB AX, Z6
	MOVQ set+24(FP), AX
	LOAD_SET(AX)
	MOVQ values_base+0(FP), R8
	MOVQ values_len+8(FP), R9
	MOVQ $-1, R15
	MOVL $64, R10
	XORL BX, BX

value:
	CMPQ BX, R9
	JGE  done
	STRING(R8)

part:
	MOVQ CX, DX
	CMPQ CX, R10
	CMOVQGT R10, DX
	FIRST(DX)
	VMOVDQU8.Z (SI), K1, Z0
	MATCH_SET
	VPCMPUB $1, Z6, Z0, K1, K2
	KORTESTQ K2, K4
	JNE  done
	ADDQ $64, SI
	SUBQ $64, CX
	JGT  part
	ADDQ $16, R8
	INCQ BX
	JMP  value

done:
	MOVQ BX, ret+40(FP)
	VZEROUPPER
	RET

// func scatterAVX512(dst []byte, at []uint32, values []string, end byte, gap uint32) bool
TEXT ·scatterAVX512(SB), NOSPLIT, $0-81
	SCATTER

// func partitionAVX512(tails [][]byte, to []uint16, rows []string) int
TEXT ·partitionAVX512(SB), NOSPLIT, $0-80
	PARTITION

// func parseDigitsAVX512(out []int64, values []string) int
TEXT ·parseDigitsAVX512(SB), NOSPLIT, $0-56
	MOVQ out_base+0(FP), DI
	MOVQ values_base+24(FP), R8
	MOVQ values_len+32(FP), R9
	MOVL $'0', AX
	VPBROADCASTB AX, X1
	MOVL $9, AX
	VPBROADCASTB AX, X2
	MOVL $0x010a, AX                     // 10, 1
	VPBROADCASTW AX, X3
	MOVL $0x00010064, AX                 // 100, 1
	VPBROADCASTD AX, X4
	MOVL $0x00012710, AX                 // 10000, 1
	VPBROADCASTD AX, X5
	MOVL $0xffff0000, R10
	XORL BX, BX

value:
	CMPQ BX, R9
	JGE  done
	MOVQ (R8), SI
	MOVQ 8(R8), CX
	LEAQ -1(CX), DX
	CMPQ DX, $16
	JAE  done
	CMPB (SI), $'0'
	JNE  digits
	TESTQ DX, DX
	JNE  done

digits:
	// The value is loaded into the last lanes, so that each lane has a fixed weight.
	SHRXL CX, R10, AX
	KMOVW AX, K1
	VMOVDQU8.Z -16(SI)(CX*1), K1, X0
	VPSUBB.Z X1, X0, K1, X0
	VPCMPUB $6, X2, X0, K2
	KORTESTW K2, K2
	JNE  done
	VPMADDUBSW X3, X0, X0
	VPMADDWD X4, X0, X0
	VPACKUSDW X0, X0, X0
	VPMADDWD X5, X0, X0
	VMOVQ X0, AX
	MOVL AX, DX
	SHRQ $32, AX
	IMULQ $100000000, DX
	ADDQ DX, AX
	MOVQ AX, (DI)(BX*8)
	ADDQ $16, R8
	INCQ BX
	JMP  value

done:
	MOVQ BX, ret+48(FP)
	RET

// func markUnequalAVX512(unequal []byte, a, b []string)
TEXT ·markUnequalAVX512(SB), NOSPLIT, $0-72
	MOVQ unequal_base+0(FP), R10
	MOVQ unequal_len+8(FP), R9
	MOVQ a_base+24(FP), R8
	MOVQ b_base+48(FP), R13
	MOVQ $-1, R15
	MOVL $32, R11

value:
	DECQ R9
	JLT  done
	MOVQ (R13), DI
	MOVQ 8(R13), BX
	STRING(R8)
	MOVQ CX, R12
	XORQ BX, R12                         // not zero once they are known to differ
	CMPQ BX, CX
	CMOVQLT BX, CX
	TESTQ CX, CX
	CMOVQEQ R8, DI

part:
	MOVQ CX, DX
	CMPQ CX, R11
	CMOVQGT R11, DX
	FIRST(DX)
	VMOVDQU8.Z (SI), K1, Y0
	VPCMPB $4, (DI), Y0, K1, K2
	KMOVD K2, AX
	ORQ  AX, R12
	ADDQ $32, SI
	ADDQ $32, DI
	SUBQ $32, CX
	JGT  part
	TESTQ R12, R12
	SETNE (R10)
	ADDQ $16, R8
	ADDQ $16, R13
	INCQ R10
	JMP  value

done:
	VZEROUPPER
	RET

// func mixStringsAVX512(hashes []uint64, values []string, secret uint64)
TEXT ·mixStringsAVX512(SB), NOSPLIT, $0-56
	MOVQ hashes_base+0(FP), DI
	MOVQ hashes_len+8(FP), R9
	MOVQ values_base+24(FP), R8
	MOVQ secret+48(FP), R10
	MOVQ $-1, R15
	MOVL $16, R11

value:
	DECQ R9
	JLT  done
	STRING(R8)
	MOVQ (DI), BX
	ADDQ CX, BX

part:
	MOVQ CX, DX
	CMPQ CX, R11
	CMOVQGT R11, DX
	FIRST(DX)
	VMOVDQU8.Z (SI), K1, X0
	VMOVQ X0, DX
	VPEXTRQ $1, X0, AX
	XORQ R10, DX
	XORQ AX, BX
	MULXQ BX, AX, BX
	XORQ AX, BX
	ADDQ $16, SI
	SUBQ $16, CX
	JGT  part
	MOVQ BX, (DI)
	ADDQ $16, R8
	ADDQ $8, DI
	JMP  value

done:
	RET
