//go:build !amd64 || purego

package snappy

func (d *Decoder) decodeFast(_, _ []byte) bool { return false }
