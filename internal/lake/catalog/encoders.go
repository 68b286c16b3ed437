package catalog

import (
	"github.com/carbidesql/carbide/internal/lake/csv"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/json"
	"github.com/carbidesql/carbide/internal/lake/parquet/writer"
	"github.com/carbidesql/carbide/internal/lake/plaintext"
)

// encoders make a sink's format from the user's options.
var encoders = map[string]func(files.Options) (files.Encoder, error){
	"csv": csv.NewEncoder, "json": json.NewEncoder, "parquet": writer.NewEncoder, "text": plaintext.NewEncoder,
}
