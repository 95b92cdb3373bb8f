//go:build !purego

#include "textflag.h"

// LOAD takes four rows into Y0 and Y1, and notes their magnitudes.
#define LOAD \
	VMOVDQU (SI)(AX*8), Y0; VMOVDQU (DX)(AX*8), Y1; \
	VPCMPGTQ Y0, Y15, Y2; VPXOR Y0, Y2, Y2; VPOR Y2, Y13, Y13; \
	VPCMPGTQ Y1, Y15, Y3; VPXOR Y1, Y3, Y3; VPOR Y3, Y14, Y14

#define STORE(loop) VMOVDQU Y0, (DI)(AX*8); ADDQ $4, AX; CMPQ AX, CX; JNE loop; JMP end

// func operateAVX2(lanes *[2][4]uint64, out, a, b []int64, operator byte)
TEXT ·operateAVX2(SB), NOSPLIT, $0-81
	MOVQ out_base+8(FP), DI
	MOVQ out_len+16(FP), CX
	MOVQ a_base+32(FP), SI
	MOVQ b_base+56(FP), DX
	MOVBLZX operator+80(FP), BX
	XORL AX, AX
	VPXOR Y13, Y13, Y13; VPXOR Y14, Y14, Y14; VPXOR Y15, Y15, Y15
	CMPB BX, $'+'; JEQ add
	CMPB BX, $'-'; JEQ subtract
multiply: // from 32-bit halves, since AVX2 has no wider product
	LOAD
	VPSRLQ $32, Y0, Y2; VPMULUDQ Y1, Y2, Y2
	VPSRLQ $32, Y1, Y3; VPMULUDQ Y0, Y3, Y3
	VPADDQ Y2, Y3, Y2; VPSLLQ $32, Y2, Y2
	VPMULUDQ Y1, Y0, Y0; VPADDQ Y2, Y0, Y0
	STORE(multiply)
add:
	LOAD
	VPADDQ Y1, Y0, Y0
	STORE(add)
subtract:
	LOAD
	VPSUBQ Y1, Y0, Y0
	STORE(subtract)
end:
	MOVQ lanes+0(FP), DI
	VMOVDQU Y13, (DI); VMOVDQU Y14, 32(DI)
	VZEROUPPER
	RET
