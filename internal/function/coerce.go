package function

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
)

// CommonType returns the type that all the given ones widen to, as the branches
// of a CASE or a UNION do, and whether there is one.
func CommonType(settings *conf.Settings, of ...types.Type) (types.Type, bool) {
	for _, t := range of[1:] {
		if !t.Equal(of[0]) {
			return types.Null, false
		}
	}
	return of[0], true
}
