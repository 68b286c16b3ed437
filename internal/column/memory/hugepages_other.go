//go:build !linux && !race

package memory

func preferHugePages([]byte) {}
