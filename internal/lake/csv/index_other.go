//go:build !amd64 || purego

package csv

var kernels []kernel
