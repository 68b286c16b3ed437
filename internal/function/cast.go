package function

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// BindCast binds CAST, or TRY_CAST, from one type to another.
func BindCast(from, to types.Type, try bool, settings *conf.Settings) (*Scalar, error) {
	return nil, sqlerr.Unsupported.New("Casting %s to %s is not supported.", from.SQL(), to.SQL())
}
