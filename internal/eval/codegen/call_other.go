//go:build !amd64 || purego

package codegen

// Available says whether loops can run here.
const Available = false

// call leaves every batch to the evaluator.
func call(*byte, *uint64, int) (doubts uint32) { return 1 }
