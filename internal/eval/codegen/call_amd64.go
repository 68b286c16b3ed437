//go:build !purego

package codegen

import "golang.org/x/sys/cpu"

// Available says whether loops can run here.
var Available = cpu.X86.HasAVX2

//go:noescape
func call(code *byte, frame *uint64, rows int) (doubts uint32)
