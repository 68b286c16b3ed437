package session

import (
	"context"

	"github.com/carbidesql/carbide/internal/lake/catalog"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// Destination is a folder of files to write.
type Destination struct {
	Format, Path string
	// Mode is "errorifexists", "append", "overwrite" or "ignore".
	Mode        string
	PartitionBy []string
	Options     map[string]string
}

// Write runs the query and stores its rows.
func (q *Query) Write(ctx context.Context, to Destination) error {
	sink, err := catalog.NewSink(to.Format, to.Path, to.Mode, to.PartitionBy, to.Options)
	if err != nil {
		return err
	}
	write := &logical.Write{Input: q.analyzed, Sink: sink}
	for _, field := range q.Schema() {
		write.Names = append(write.Names, field.Name)
	}
	_, err = (&Query{q.engine, q.settings, write}).Run(ctx, discard)
	return err
}
