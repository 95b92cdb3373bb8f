// STRING loads the string at (header) into SI and CX. An empty one may point anywhere, even where a load
// faults or is slow, so it is pointed at its own header.
#define STRING(header) MOVQ (header), SI; MOVQ 8(header), CX; TESTQ CX, CX; CMOVQEQ header, SI

// OFFSET puts the offset of the entry at (DI) in AX. R9 is the last offset with a window after it.
#define OFFSET MOVQ (DI), AX; ANDQ R8, AX; CMPQ AX, R9; JHI done

// The macros below are loops that AVX2 and AVX-512 share. Each file defines the steps that differ, such as COPY.

// SCATTER is the body of scatter. R9 is at, R10 and R11 are dst, and BX counts the values left.
#define SCATTER \
	MOVQ dst_base+0(FP), R10; MOVQ dst_len+8(FP), R11; MOVQ at_base+24(FP), R9; MOVQ at_len+32(FP), BX; \
	MOVQ values_base+48(FP), R8; MOVBLZX end+72(FP), R12; MOVL gap+76(FP), R13; MOVQ $-1, R15; \
	TESTQ BX, BX; JEQ done; \
value: \
	STRING(R8); \
	MOVL (R9), DI; LEAQ (DI)(CX*1), DX; CMPQ DX, R11; JAE done; \
	ADDL R13, DX; MOVL DX, (R9); \
	ADDQ R10, DI; COPY; MOVB R12, (DI); \
	ADDQ $16, R8; ADDQ $4, R9; DECQ BX; JNE value; \
done: \
	TESTQ BX, BX; SETEQ ret+80(FP); VZEROUPPER; RET

// PARTITION is the body of partition. BX is the row, and DX its tail's header. The tail's next row comes thousands of
// rows later, which is time enough to fetch its memory.
#define PARTITION \
	MOVQ tails_base+0(FP), R10; MOVQ tails_len+8(FP), R11; MOVQ to_base+24(FP), R9; MOVQ to_len+32(FP), R12; \
	MOVQ rows_base+48(FP), R8; MOVQ $-1, R15; XORL BX, BX; \
row: \
	CMPQ BX, R12; JGE done; \
	MOVWLZX (R9)(BX*2), DX; CMPQ DX, R11; JAE done; \
	LEAQ (DX)(DX*2), DX; LEAQ (R10)(DX*8), DX; \
	STRING(R8); \
	MOVQ 8(DX), DI; LEAQ (DI)(CX*1), R13; CMPQ R13, 16(DX); JHI done; \
	MOVQ R13, 8(DX); ADDQ (DX), DI; COPY; \
	PREFETCHT1 64(DI); PREFETCHT1 128(DI); \
	ADDQ $16, R8; INCQ BX; JMP row; \
done: \
	MOVQ BX, ret+72(FP); VZEROUPPER; RET

// ENTRIES loads the arguments that differing and refill start with, for OFFSET. It sets the flags to less if
// data is shorter than a window.
#define ENTRIES \
	MOVQ data_base+0(FP), SI; MOVQ data_len+8(FP), R9; MOVQ entries_base+24(FP), DI; MOVQ entries_len+32(FP), CX; \
	MOVQ mask+48(FP), R8; SUBQ $const_Window, R9

// REFILL is the loop of refill. The file's GATHER puts the chosen bytes of the window at AX in BX.
// R11 is the new entries ored, and R12 anded.
#define REFILL \
	XORL R11, R11; MOVQ $-1, R12; TESTQ CX, CX; JEQ finish; \
entry: \
	OFFSET; GATHER; ORQ AX, BX; MOVQ BX, (DI); \
	ORQ BX, R11; ANDQ BX, R12; \
	ADDQ $8, DI; DECQ CX; JNE entry; \
finish: \
	ANDNQ R11, R12, R11; MOVQ R11, bits+64(FP); MOVB $1, ok+72(FP); \
done: \
	VZEROUPPER; RET

// FOUND ends find. It adds R9, R10 and R11 to the counts, and CX bytes are left. The file's TEST_HIGH
// sets the flags to not equal if any byte was above 127.
#define FOUND \
	MOVQ counts+64(FP), DI; ADDQ R9, Counts_Found(DI); ADDQ R10, Counts_First(DI); ADDQ R11, Counts_Second(DI); \
	TEST_HIGH; SETNE AX; ORB AX, Counts_High(DI); \
	XORL AX, AX; TESTQ CX, CX; CMOVQLT AX, CX; \
	MOVQ data_len+8(FP), AX; SUBQ CX, AX; MOVQ AX, ret+72(FP); \
	VZEROUPPER; RET
