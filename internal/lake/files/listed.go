package files

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Listed is a table whose files and partition values come from a table format's
// metadata instead of from folders.
type Listed struct{ *table }

// NewListed returns the files of a subset, which may be none, as a table.
func NewListed(name string, format Format, location string, schema []types.Field, all *Subset) Listed {
	p := &partitioning{files: all.Files}
	if len(all.Partitions) > 0 {
		p.folderOf = make([]int, len(all.Files))
		known := map[*vector.Value]int{}
		for i, file := range all.Files {
			place, ok := known[&file.Partition[0]]
			if !ok {
				place, known[&file.Partition[0]] = len(p.folders), len(p.folders)
				p.folders = append(p.folders, &folder{values: file.Partition})
			}
			p.folderOf[i] = place
		}
	}
	return Listed{&table{
		partitioning: p, all: all, name: name, format: format, locations: []string{location},
		schema: schema, stored: all.Stored, partitions: all.Partitions,
	}}
}

// Prune returns the files whose partition values pass the selection's partition
// filters and the runtime filters, which must be on partition columns.
func (l Listed) Prune(selection source.Selection, runtime []source.RuntimeFilter) (_ []*File, err error) {
	if len(l.files) == 0 {
		return nil, nil
	}
	account := PlanningMemory("Partition pruning")
	defer account.Close()
	defer sqlerr.Recover(&err)
	subset, err := l.prune(context.Background(), account, selection, runtime)
	if err != nil {
		return nil, err
	}
	return subset.Files, nil
}
