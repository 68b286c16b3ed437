//go:build !purego

#include "textflag.h"

// func call(code *byte, frame *uint64, rows int) (doubts uint32)
TEXT ·call(SB), NOSPLIT, $8-28
	MOVQ code+0(FP), AX
	MOVQ frame+8(FP), DI
	MOVQ rows+16(FP), SI
	CALL AX
	MOVL AX, doubts+24(FP)
	RET
