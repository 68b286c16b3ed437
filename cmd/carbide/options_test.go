package main

import "testing"

func TestParseSize(t *testing.T) {
	for size, want := range map[string]int64{"2g": 2 << 30, "512MB": 512 << 20, "1.5GiB": 3 << 29, "1048576": 1 << 20} {
		if got, ok := parseSize(size); !ok || got != want {
			t.Errorf("%s is %d, want %d", size, got, want)
		}
	}
	for _, size := range []string{"g", "2", "-1g", "2gg", "2x", "nan", "inf", "1e30t"} {
		if got, ok := parseSize(size); ok {
			t.Errorf("%s was taken as %d", size, got)
		}
	}
}

// The addresses are only parsed; nothing is bound or looked up.
func TestOnlyLoopbackAddressesAreTaken(t *testing.T) {
	for listen, want := range map[string]bool{
		"127.0.0.1:15002": true, "localhost:0": true, "[::1]:1": true,
		":15002": false, "0.0.0.0:15002": false, "[::]:15002": false, "name.invalid:1": false, "127.0.0.1": false,
	} {
		if _, _, err := (serveOptions{listen: listen}).check(); (err == nil) != want {
			t.Errorf("%s: got %v", listen, err)
		}
	}
}
