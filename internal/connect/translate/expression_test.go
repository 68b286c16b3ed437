package translate

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

func partsOf(name string) (parts []string, err error) {
	defer sqlerr.Recover(&err)
	return parseColumn(name).Parts, nil
}

func FuzzParseColumn(f *testing.F) {
	for _, name := range []string{"", "a b", "a.b", "`", "``", "```", "`a``.`.b", "a.", ".a", "`a`b"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if _, err := partsOf(name); err != nil && !errors.Is(err, sqlerr.InvalidColumnName) {
			t.Errorf("%q: %v", name, err)
		}
		if parts, err := partsOf("a.`" + strings.ReplaceAll(name, "`", "``") + "`"); !slices.Equal(parts, []string{"a", name}) {
			t.Errorf("%q came back as %q and %v", name, parts, err)
		}
	})
}
