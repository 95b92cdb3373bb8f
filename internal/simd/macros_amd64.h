// STRING loads the string at (header) into SI and CX. An empty one may point anywhere, even where a load
// faults or is slow, so it is pointed at its own header.
#define STRING(header) MOVQ (header), SI; MOVQ 8(header), CX; TESTQ CX, CX; CMOVQEQ header, SI

// OFFSET puts the offset of the entry at (DI) in AX. R9 is the last offset with a window after it.
#define OFFSET MOVQ (DI), AX; ANDQ R8, AX; CMPQ AX, R9; JHI done
