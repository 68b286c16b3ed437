package catalog

import (
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/parquet/writer"
)

// encoders make a sink's format from the user's options.
var encoders = map[string]func(files.Options) (files.Encoder, error){"parquet": writer.NewEncoder}
