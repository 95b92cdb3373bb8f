//go:build !purego

#include "textflag.h"

// func splitDoublesAVX2(highs, lows []int64, values []float64, constants *[3]float64) bool
// Y13 keeps a lane's bits while all of its values are exact.
TEXT ·splitDoublesAVX2(SB), NOSPLIT, $0-81
	MOVQ highs_base+0(FP), DI
	MOVQ lows_base+24(FP), DX
	MOVQ values_base+48(FP), SI
	MOVQ values_len+56(FP), CX
	MOVQ constants+72(FP), AX
	VBROADCASTSD (AX), Y8; VBROADCASTSD 8(AX), Y9; VBROADCASTSD 16(AX), Y10
	VPCMPEQQ Y13, Y13, Y13; VPSRLQ $1, Y13, Y11; VPXOR Y12, Y12, Y12
	XORL BX, BX
loop:
	VMOVUPD (SI)(BX*8), Y0
	VMULPD Y8, Y0, Y1                                           // scaled
	VADDPD Y9, Y1, Y2                                           // high
	VSUBPD Y9, Y2, Y3; VSUBPD Y3, Y1, Y3; VMULPD Y10, Y3, Y3    // rest
	VADDPD Y9, Y3, Y4                                           // low
	VPSUBQ Y9, Y2, Y2; VMOVDQU Y2, (DI)(BX*8)
	VPSUBQ Y9, Y4, Y5; VMOVDQU Y5, (DX)(BX*8)
	VSUBPD Y9, Y4, Y4; VCMPPD $0, Y3, Y4, Y4; VANDPD Y4, Y13, Y13
	VANDPD Y11, Y1, Y5; VCMPPD $0x11, Y10, Y5, Y5; VANDPD Y5, Y13, Y13
	VCMPPD $4, Y12, Y1, Y1; VCMPPD $0, Y12, Y0, Y0; VORPD Y0, Y1, Y0; VANDPD Y0, Y13, Y13
	ADDQ $4, BX; CMPQ BX, CX; JNE loop
	VMOVMSKPD Y13, AX
	CMPL AX, $15
	SETEQ ret+80(FP)
	VZEROUPPER
	RET
