// Package memorytest gives tests memory that shows misuse.
package memorytest

import (
	"flag"
	"sync"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory"
)

var poisonUnlessBenchmarking = sync.OnceFunc(func() {
	memory.Poisoning = flag.Lookup("test.bench").Value.String() == ""
})

// Arbiter returns an ample budget, which the test must leave unused at its end.
func Arbiter(tb testing.TB) *memory.Arbiter {
	poisonUnlessBenchmarking()
	arbiter := memory.NewArbiter(8 << 30)
	tb.Cleanup(func() {
		if used := arbiter.Used(); used != 0 {
			tb.Errorf("%d bytes were never freed", used)
		}
	})
	return arbiter
}

// Account returns an account that is closed when the test ends.
func Account(tb testing.TB) *memory.Account {
	account := Arbiter(tb).Open(tb.Name())
	tb.Cleanup(account.Close)
	return account
}
