//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "macros_amd64.h"

// The bytes from 64-n on keep the first n of a vector, and clear the rest.
DATA keep<>+0(SB)/8, $-1
DATA keep<>+8(SB)/8, $-1
DATA keep<>+16(SB)/8, $-1
DATA keep<>+24(SB)/8, $-1
DATA keep<>+32(SB)/8, $-1
DATA keep<>+40(SB)/8, $-1
DATA keep<>+48(SB)/8, $-1
DATA keep<>+56(SB)/8, $-1
GLOBL keep<>(SB), RODATA|NOPTR, $128

// The bytes from n on shuffle the first n of 16 to the end, and clear the rest.
DATA toEnd<>+0(SB)/8, $-1
DATA toEnd<>+8(SB)/8, $-1
DATA toEnd<>+16(SB)/8, $0x0706050403020100
DATA toEnd<>+24(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL toEnd<>(SB), RODATA|NOPTR, $32

// AT_MOST sets DX to the smaller of CX and a constant.
#define AT_MOST(size) MOVL $size, DX; CMPQ CX, DX; CMOVQLT CX, DX

// WHOLE sets AX to a place from which size bytes can be loaded, of which the first DX are those at p. That is p
// itself unless they would reach into the next page. Then BOUNCE, placed after the function's end, copies
// the 64 bytes that end with them to the stack, which needs 128. It changes Y14 and Y15.
#define WHOLE(p, size, bounce, back) LEAL (size-1)(p), AX; XORL p, AX; TESTL $4096, AX; JNE bounce; MOVQ p, AX; back:
#define BOUNCE(p, bounce, back) \
bounce: \
	VMOVDQU -64(p)(DX*1), Y14; VMOVDQU -32(p)(DX*1), Y15; VMOVDQU Y14, (SP); VMOVDQU Y15, 32(SP); \
	LEAQ 64(SP), AX; SUBQ DX, AX; JMP back

#define LOAD_SET(p) \
	VPBROADCASTB 0(p), Y1; VPBROADCASTB 1(p), Y2; VPBROADCASTB 2(p), Y3; \
	VPBROADCASTB 3(p), Y4; VPBROADCASTB 4(p), Y5

// MATCH_SET compares a vector with the set: Y11 for its first byte, Y12 for its second, Y13 for any.
#define MATCH_SET(v) \
	VPCMPEQB v, Y1, Y11; VPCMPEQB v, Y2, Y12; VPCMPEQB v, Y3, Y13; VPCMPEQB v, Y4, Y14; VPCMPEQB v, Y5, Y15; \
	VPOR Y11, Y13, Y13; VPOR Y14, Y15, Y14; VPOR Y12, Y13, Y13; VPOR Y14, Y13, Y13

// FOUR_MOVES copies CX bytes, from one to four times the width, with no branch: moves may overlap.
#define FOUR_MOVES(move, width, log, a, b) \
	MOVQ CX, DX; SHRQ $(log+1), DX; SHLQ $log, DX; \
	move (SI), a; move (SI)(DX*1), b; move a, (DI); move b, (DI)(DX*1); \
	NEGQ DX; ADDQ CX, DX; \
	move -width(SI)(DX*1), a; move -width(SI)(CX*1), b; move a, -width(DI)(DX*1); move b, -width(DI)(CX*1)

// COPY moves CX bytes from SI to DI and leaves DI after them. It changes AX, DX and R15.
#define COPY \
	CMPQ CX, $16; JHI medium; CMPQ CX, $4; JCS tiny; \
	FOUR_MOVES(MOVL, 4, 2, AX, R15); JMP copied; \
tiny: \
	TESTQ CX, CX; JEQ copied; MOVQ CX, DX; SHRQ $1, DX; \
	MOVBLZX (SI), AX; MOVB AX, (DI); MOVBLZX (SI)(DX*1), AX; MOVB AX, (DI)(DX*1); \
	MOVBLZX -1(SI)(CX*1), AX; MOVB AX, -1(DI)(CX*1); JMP copied; \
medium: \
	CMPQ CX, $64; JHI large; \
	FOUR_MOVES(VMOVDQU, 16, 4, X0, X1); JMP copied; \
longer: \
	VMOVDQU (SI), Y0; VMOVDQU 32(SI), Y1; VMOVDQU Y0, (DI); VMOVDQU Y1, 32(DI); \
	ADDQ $64, SI; ADDQ $64, DI; SUBQ $64, CX; \
large: \
	CMPQ CX, $128; JHI longer; \
	FOUR_MOVES(VMOVDQU, 32, 5, Y0, Y1); \
copied: \
	ADDQ CX, DI

// LIST_EIGHT appends the positions of the low eight bits of BX, and moves on to the next eight.
#define LIST_EIGHT \
	MOVBLZX BX, AX; SHRQ $8, BX; VPMOVZXBD (R12)(AX*8), Y11; POPCNTL AX, AX; \
	VPADDD Y6, Y11, Y11; VPADDD Y7, Y6, Y6; VMOVDQU Y11, (DI)(R9*4); ADDQ AX, R9

// SEARCH_HALF counts and lists the matches among those bytes of a vector that the low bits of R13 stand for.
#define SEARCH_HALF(v) \
	VPOR v, Y9, Y9; MATCH_SET(v); \
	VPMOVMSKB Y11, AX; ANDL R13, AX; POPCNTL AX, AX; ADDQ AX, R10; \
	VPMOVMSKB Y12, AX; ANDL R13, AX; POPCNTL AX, AX; ADDQ AX, R11; \
	VPMOVMSKB Y13, BX; ANDL R13, BX; SARQ $32, R13; \
	LIST_EIGHT; LIST_EIGHT; LIST_EIGHT; LIST_EIGHT

#define TEST_HIGH VPMOVMSKB Y9, AX; TESTL AX, AX

// func findAVX2(data []byte, set *Set, base uint32, positions []uint32, counts *Counts) int
TEXT ·findAVX2(SB), NOSPLIT, $128-80
	MOVQ set+24(FP), AX
	LOAD_SET(AX)
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), CX              // bytes left
	MOVQ positions_base+40(FP), DI
	MOVQ positions_len+48(FP), R8
	SUBQ $const_FindSlack, R8            // the most found at which a step may start
	MOVL base+32(FP), AX
	VMOVD AX, X6
	VPBROADCASTD X6, Y6                  // the position of the next eight bytes
	MOVL $8, AX
	VMOVD AX, X7
	VPBROADCASTD X7, Y7
	VPXOR Y9, Y9, Y9                     // all bytes ored
	XORL R9, R9                          // found
	XORL R10, R10                        // first
	XORL R11, R11                        // second
	LEAQ ·bitPlaces(SB), R12
	MOVQ $-1, R13

step:
	CMPQ R9, R8
	JGT  done
	CMPQ CX, $64
	JLT  last
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y8

search:
	SEARCH_HALF(Y0)
	SEARCH_HALF(Y8)
	ADDQ $64, SI
	SUBQ $64, CX
	JMP  step

last:
	TESTQ CX, CX
	JLE  done
	MOVQ CX, DX
	BZHIQ DX, R13, R13
	WHOLE(SI, 64, bounce, back)
	LEAQ keep<>+64(SB), BX
	SUBQ DX, BX
	VMOVDQU (AX), Y0
	VMOVDQU 32(AX), Y8
	VPAND (BX), Y0, Y0
	VPAND 32(BX), Y8, Y8
	JMP  search

done:
	FOUND
	BOUNCE(SI, bounce, back)

// EQUAL_BITS sets a bit for each of the 64 bytes in Y0 and Y8 that equals those of v. It changes AX.
#define EQUAL_BITS(v, bits) \
	VPCMPEQB Y0, v, Y11; VPCMPEQB Y8, v, Y12; VPMOVMSKB Y11, bits; VPMOVMSKB Y12, AX; SHLQ $32, AX; ORQ AX, bits

// func findUnquotedAVX2(data []byte, set *Set, base uint32, positions []uint32, counts *Counts, q *Quoting) int
// The data is whole steps of 64 bytes.
TEXT ·findUnquotedAVX2(SB), NOSPLIT, $16-88
	MOVQ set+24(FP), AX
	LOAD_SET(AX)
	MOVQ data_base+0(FP), SI
	MOVQ data_len+8(FP), AX
	ADDQ SI, AX
	MOVQ AX, end-8(SP)
	MOVQ positions_base+40(FP), DI
	MOVQ positions_len+48(FP), AX
	SUBQ $const_FindSlack, AX
	MOVQ AX, most-16(SP)                 // found, at which a step may start
	MOVL base+32(FP), AX
	VMOVD AX, X6
	VPBROADCASTD X6, Y6
	MOVL $8, AX
	VMOVD AX, X7
	VPBROADCASTD X7, Y7
	VPXOR Y9, Y9, Y9
	VPCMPEQB X10, X10, X10
	XORL R9, R9
	MOVQ counts+64(FP), R15
	MOVQ q+72(FP), R8
	LEAQ ·bitPlaces(SB), R12

step:
	CMPQ SI, end-8(SP)
	JAE  done
	CMPQ R9, most-16(SP)
	JGT  done
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y8
	VPOR Y0, Y9, Y9
	VPOR Y8, Y9, Y9
	EQUAL_BITS(Y3, CX)                   // quotes
	VMOVQ CX, X11
	VPCLMULQDQ $0, X10, X11, X11         // each bit becomes the parity of those up to it
	VMOVQ X11, DX
	XORQ Quoting_inside(R8), DX          // inside
	EQUAL_BITS(Y1, R10)
	ANDNQ R10, DX, AX
	POPCNTQ AX, AX
	ADDQ AX, Counts_First(R15)
	EQUAL_BITS(Y4, R11)
	ORQ  R11, R10                        // line breaks
	EQUAL_BITS(Y2, BX)
	ANDNQ BX, DX, AX
	POPCNTQ AX, AX
	ADDQ AX, Counts_Second(R15)
	ORQ  R10, BX
	ANDNQ BX, DX, BX                     // ends
	ANDQ DX, R10                         // irregular
	ANDNQ CX, DX, AX                     // closing
	MOVQ Quoting_closed(R8), R11
	LEAQ (R11)(AX*2), R11                // after closing
	SHRQ $63, AX
	MOVQ AX, Quoting_closed(R8)
	MOVQ BX, AX
	ORQ  CX, AX
	ANDNQ R11, AX, AX
	ORQ  AX, R10
	MOVQ BX, AX
	NOTQ AX
	MOVQ Quoting_midCell(R8), R13
	LEAQ (R13)(AX*2), R13                // mid cell
	SHRQ $63, AX
	MOVQ AX, Quoting_midCell(R8)
	ANDQ DX, CX                          // opening
	ANDQ CX, R13
	ANDNQ R13, R11, R13
	ORQ  R13, R10
	ORQ  R10, Quoting_Irregular(R8)
	ANDQ R11, CX
	ORQ  CX, Quoting_Doubled(R8)
	SARQ $63, DX
	MOVQ DX, Quoting_inside(R8)
	LIST_EIGHT; LIST_EIGHT; LIST_EIGHT; LIST_EIGHT
	LIST_EIGHT; LIST_EIGHT; LIST_EIGHT; LIST_EIGHT
	ADDQ $64, SI
	JMP  step

done:
	ADDQ R9, Counts_Found(R15)
	TEST_HIGH
	SETNE AX
	ORB  AX, Counts_High(R15)
	SUBQ data_base+0(FP), SI
	MOVQ SI, ret+80(FP)
	VZEROUPPER
	RET

// PLAIN_BITS sets a bit for each of 32 bytes that is neither in the set nor below the bound in Y6.
#define PLAIN_BITS(from, bits) \
	VMOVDQU from, Y0; MATCH_SET(Y0); VPMAXUB Y0, Y6, Y11; VPCMPEQB Y0, Y11, Y11; VPANDN Y11, Y13, Y11; VPMOVMSKB Y11, bits

// func indexAnyAVX2(values []string, set *Set, bound uint64) int
TEXT ·indexAnyAVX2(SB), NOSPLIT, $128-48
	VMOVQ bound+32(FP), X6
	VPBROADCASTB X6, Y6
	MOVQ set+24(FP), AX
	LOAD_SET(AX)
	MOVQ values_base+0(FP), R8
	MOVQ values_len+8(FP), R9
	XORL BX, BX

value:
	CMPQ BX, R9
	JGE  done
	STRING(R8)

part:
	AT_MOST(32)
	WHOLE(SI, 32, bounce, back)
	PLAIN_BITS((AX), R10)
	NOTL R10
	BZHIL DX, R10, R10
	JNE  done
	ADDQ $32, SI
	SUBQ $32, CX
	JGT  part
	ADDQ $16, R8
	INCQ BX
	JMP  value

done:
	MOVQ BX, ret+40(FP)
	VZEROUPPER
	RET
	BOUNCE(SI, bounce, back)

// func scatterAVX2(dst []byte, at []uint32, values []string, end byte, gap uint32) bool
TEXT ·scatterAVX2(SB), NOSPLIT, $0-81
	SCATTER

// func partitionAVX2(tails [][]byte, to []uint16, rows []string) int
TEXT ·partitionAVX2(SB), NOSPLIT, $0-80
	PARTITION

#define CONSTANT(dword, x) MOVL $dword, AX; VMOVD AX, x; VPBROADCASTD x, x

// DIGIT_CONSTANTS loads '0', what takes 10 to 128, the weights 10, 100 and 10000 beside 1, and toEnd.
#define DIGIT_CONSTANTS \
	CONSTANT(0x30303030, X1); CONSTANT(0x76767676, X2); \
	CONSTANT(0x010a010a, X3); CONSTANT(0x00010064, X4); CONSTANT(0x00012710, X5); LEAQ toEnd<>(SB), R10

// NUMBER puts the number whose 16 digits are in X0 in AX, or jumps if one is none. It changes DX.
#define NUMBER(other) \
	VPADDUSB X2, X0, X6; VPMOVMSKB X6, AX; TESTL AX, AX; JNE other; \
	VPMADDUBSW X3, X0, X0; VPMADDWD X4, X0, X0; VPACKUSDW X0, X0, X0; VPMADDWD X5, X0, X0; \
	VMOVQ X0, AX; MOVL AX, DX; SHRQ $32, AX; IMULQ $100000000, DX; ADDQ DX, AX

// func parseDigitsAVX2(out []int64, values []string) int
TEXT ·parseDigitsAVX2(SB), NOSPLIT, $128-56
	MOVQ out_base+0(FP), DI
	MOVQ values_base+24(FP), R8
	MOVQ values_len+32(FP), R9
	DIGIT_CONSTANTS
	XORL BX, BX

value:
	CMPQ BX, R9
	JGE  done
	MOVQ (R8), SI
	MOVQ 8(R8), DX
	LEAQ -1(DX), CX
	CMPQ CX, $16
	JAE  done
	CMPB (SI), $'0'
	JNE  digits
	TESTQ CX, CX
	JNE  done

digits:
	// The value is moved to the last lanes, so that each lane has a fixed weight.
	WHOLE(SI, 16, bounce, back)
	VMOVDQU (AX), X0
	VPSUBB X1, X0, X0
	VPSHUFB (R10)(DX*1), X0, X0
	NUMBER(done)
	MOVQ AX, (DI)(BX*8)
	ADDQ $16, R8
	INCQ BX
	JMP  value

done:
	MOVQ BX, ret+48(FP)
	VZEROUPPER
	RET
	BOUNCE(SI, bounce, back)

// func parseNumeralsAVX2(units []int64, scales []int8, values []string)
TEXT ·parseNumeralsAVX2(SB), NOSPLIT, $128-72
	MOVQ units_base+0(FP), DI
	MOVQ scales_base+24(FP), R11
	MOVQ values_base+48(FP), R8
	MOVQ values_len+56(FP), R9
	DIGIT_CONSTANTS
	CONSTANT(0xfefefefe, X7)             // '.' less '0'
	LEAQ keep<>+64(SB), R15
	JMP  value

other:
	MOVB $-1, (R11)

next:
	ADDQ $16, R8
	ADDQ $8, DI
	INCQ R11

value:
	DECQ R9
	JLT  done
	MOVQ (R8), SI
	MOVQ 8(R8), DX
	TESTQ DX, DX
	JEQ  other
	XORL R12, R12
	CMPB (SI), $'-'
	SETEQ R12
	ADDQ R12, SI
	SUBQ R12, DX
	LEAQ -1(DX), CX
	CMPQ CX, $16
	JAE  other
	WHOLE(SI, 16, bounce, back)
	VMOVDQU (AX), X0
	VPSUBB X1, X0, X0
	VPSHUFB (R10)(DX*1), X0, X0
	VPCMPEQB X7, X0, X6
	VPMOVMSKB X6, AX
	XORL BX, BX                          // the lanes up to the point, which move up one
	MOVL $16, R13
	TZCNTL AX, AX
	LEAL 1(AX), AX
	CMOVLCC AX, BX
	CMOVLCC AX, R13
	CMPL BX, $16
	JEQ  other                           // the point is last
	NEGL R13
	ADDL $16, R13                        // the scale
	MOVL DX, CX
	CMPL BX, $1
	ADCL $-1, CX
	SUBL R13, CX                         // the digits before the point
	JEQ  other
	XORL AX, AX
	CMPB (SI), $'0'
	CMOVLNE AX, CX
	CMPL CX, $1
	JHI  other                           // a padding zero
	NEGQ BX
	VMOVDQU (R15)(BX*1), X6
	VPSLLDQ $1, X0, X8
	VPBLENDVB X6, X8, X0, X0
	NUMBER(other)
	NEGQ R12
	XORQ R12, AX
	SUBQ R12, AX
	MOVQ AX, (DI)
	MOVB R13, (R11)
	JMP  next

done:
	VZEROUPPER
	RET
	BOUNCE(SI, bounce, back)

// func markUnequalAVX2(unequal []byte, a, b []string)
TEXT ·markUnequalAVX2(SB), NOSPLIT, $128-72
	MOVQ unequal_base+0(FP), R10
	MOVQ unequal_len+8(FP), R9
	MOVQ a_base+24(FP), R8
	MOVQ b_base+48(FP), R13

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
	AT_MOST(32)
	WHOLE(SI, 32, bounceA, backA)
	VMOVDQU (AX), Y0
	WHOLE(DI, 32, bounceB, backB)
	VPCMPEQB (AX), Y0, Y0
	VPMOVMSKB Y0, AX
	NOTL AX
	BZHIL DX, AX, AX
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
	BOUNCE(SI, bounceA, backA)
	BOUNCE(DI, bounceB, backB)

// func mixStringsAVX2(hashes []uint64, values []string, secret uint64)
TEXT ·mixStringsAVX2(SB), NOSPLIT, $128-56
	MOVQ hashes_base+0(FP), DI
	MOVQ hashes_len+8(FP), R9
	MOVQ values_base+24(FP), R8
	MOVQ secret+48(FP), R10
	LEAQ keep<>+64(SB), R11

value:
	DECQ R9
	JLT  done
	STRING(R8)
	MOVQ (DI), BX
	ADDQ CX, BX

part:
	AT_MOST(16)
	WHOLE(SI, 16, bounce, back)
	NEGQ DX
	MOVQ 8(AX), R12
	MOVQ (AX), AX
	ANDQ 8(R11)(DX*1), R12
	ANDQ (R11)(DX*1), AX
	XORQ R10, AX
	XORQ R12, BX
	MULQ BX
	MOVQ DX, BX
	XORQ AX, BX
	ADDQ $16, SI
	SUBQ $16, CX
	JGT  part
	MOVQ BX, (DI)
	ADDQ $16, R8
	ADDQ $8, DI
	JMP  value

done:
	VZEROUPPER
	RET
	BOUNCE(SI, bounce, back)
