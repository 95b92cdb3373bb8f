//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func joinAVX2(dst []byte, parts []Part, from, to, limit int) (size, next int)
// It also stops before a line for which dst has no room.
TEXT ·joinAVX2(SB), NOSPLIT, $0-88
	MOVQ dst_base+0(FP), R10
	MOVQ dst_len+8(FP), DI
	ADDQ R10, DI
	MOVQ dst_cap+16(FP), R11
	LEAQ -const_joinSlack(R10)(R11*1), R11 // where a cell may end at the latest
	MOVQ parts_len+32(FP), R9
	IMULQ $Part__size, R9
	ADDQ parts_base+24(FP), R9
	MOVQ from+48(FP), BX
	SHLQ $4, BX                          // the line's offset among cells
	MOVQ to+56(FP), R12
	SHLQ $4, R12

line:
	MOVQ DI, R13
	SUBQ R10, R13                        // the size of the whole lines
	CMPQ BX, R12
	JGE  done
	CMPQ R13, limit+64(FP)
	JGE  done
	MOVQ parts_base+24(FP), R8

part:
	MOVQ Part_cells(R8), AX
	MOVQ (AX)(BX*1), SI
	MOVQ 8(AX)(BX*1), CX
	TESTQ CX, CX
	CMOVQEQ R8, SI                       // an empty string may point anywhere
	LEAQ (DI)(CX*1), DX
	CMPQ DX, R11
	JHI  done
	LEAL 31(SI)(CX*1), AX
	TESTL $(4096-32), AX
	JEQ  exactly                         // a vector might reach into the next page
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (DI)
	CMPQ CX, $32
	JHI  more

after:
	VMOVDQU Part_after(R8), Y0
	VMOVDQU Y0, (DX)
	MOVQ Part_size(R8), DI
	ADDQ DX, DI
	ADDQ $Part__size, R8
	CMPQ R8, R9
	JNE  part
	ADDQ $16, BX
	JMP  line

more:
	ADDQ $32, SI
	ADDQ $32, DI
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (DI)
	SUBQ $32, CX
	CMPQ CX, $32
	JHI  more
	JMP  after

exactly:
	REP; MOVSB
	JMP  after

done:
	SHRQ $4, BX
	MOVQ R13, size+72(FP)
	MOVQ BX, next+80(FP)
	VZEROUPPER
	RET

// BOTH_ENDS sets a bit for each of 32 places at which the first and the last sought bytes are found.
#define BOTH_ENDS(offset, bits) \
	VPCMPEQB offset(SI), Y1, Y0; VPCMPEQB offset(SI)(R11*1), Y2, Y3; VPAND Y0, Y3, Y0; VPMOVMSKB Y0, bits

// func markContainingAVX2(marks []int64, values []string, sought string)
TEXT ·markContainingAVX2(SB), NOSPLIT, $0-64
	MOVQ marks_base+0(FP), DI
	MOVQ marks_len+8(FP), R9
	MOVQ values_base+24(FP), R8
	MOVQ sought_base+48(FP), R10
	MOVQ sought_len+56(FP), R11
	DECQ R11                             // the place of the last sought byte
	VPBROADCASTB (R10), Y1
	VPBROADCASTB (R10)(R11*1), Y2
	JMP  value

found:
	MOVQ $1, (DI)

next:
	ADDQ $16, R8
	ADDQ $8, DI

value:
	DECQ R9
	JLT  done
	MOVQ $0, (DI)
	MOVQ (R8), SI
	MOVQ 8(R8), CX
	LEAQ -1(SI)(CX*1), R12
	ORQ  $4095, R12                      // the last byte that may be read
	SUBQ R11, CX                         // places left to try
	JLE  next

step:
	MOVQ $-1, BX                         // near the end of a page, every place is tried
	LEAQ 63(SI)(R11*1), AX
	CMPQ AX, R12
	JHI  trim
	BOTH_ENDS(0, AX)
	BOTH_ENDS(32, BX)
	SHLQ $32, BX
	ORQ  AX, BX

trim:
	MOVL $64, DX
	CMPQ CX, DX
	CMOVQLT CX, DX
	BZHIQ DX, BX, BX
	JNE  try

onward:
	ADDQ $64, SI
	SUBQ $64, CX
	JGT  step
	JMP  next

try:
	TZCNTQ BX, R13
	ADDQ SI, R13
	MOVQ R11, DX

compare:
	MOVBLZX (R13)(DX*1), AX
	CMPB AX, (R10)(DX*1)
	JNE  differs
	DECQ DX
	JGE  compare
	JMP  found

differs:
	BLSRQ BX, BX
	JNE  try
	JMP  onward

done:
	VZEROUPPER
	RET
