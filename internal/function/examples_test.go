package function_test

import (
	"testing"

	"github.com/carbidesql/carbide/internal/function"
)

func TestEveryFunctionIsDocumented(t *testing.T) {
	for _, name := range function.Names() {
		if definition := function.Lookup(name); definition.Doc == "" {
			t.Errorf("%s has no doc", name)
		}
	}
}
