//go:build !amd64 || purego

package csv

func indexBlocks(*cursor, []byte, []uint32, []uint32) int { return 0 }
