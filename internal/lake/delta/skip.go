package delta

import (
	"context"
	"slices"

	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// filesPerTask is how many files' statistics a worker takes at a time.
const filesPerTask = 1024

// choose returns the files in which a row may pass the filters, going by the log alone.
func (s *fileSet) choose(ctx context.Context, selection source.Selection, runtime []source.RuntimeFilter) ([]*files.File, error) {
	onFolders, onRows := s.divide(selection, runtime)
	left, err := s.listed.Prune(selection, onFolders)
	if err != nil {
		return nil, err
	}
	k := s.newSkipper(selection, onRows)
	if len(k.leaves) == 0 {
		return left, nil
	}
	tasks := slices.Collect(slices.Chunk(left, filesPerTask))
	err = files.Parallel(ctx, len(tasks), func(_, task int) error {
		reader := newStatsReader(k.leaves)
		var file *files.File
		boundsOf := func(column *expr.Column) eval.Bounds {
			if i, ok := k.leafOf[column.ID]; ok {
				return reader.bounds[i]
			}
			if field, ok := k.fieldOf[column.ID]; ok {
				if value, constant := s.all.PartitionValue(file, field); constant {
					return eval.Bounds{Min: value, Max: value, NoNulls: value != nil, AllNull: value == nil}
				}
			}
			return eval.Bounds{}
		}
		fails := func(filter source.RuntimeFilter) bool { return !logged.MayPass(filter, boundsOf(filter.Column())) }
		tasks[task] = slices.DeleteFunc(tasks[task], func(next *files.File) bool {
			file = next
			reader.read(s.addOf(file).Stats)
			return !eval.MayMatch(k.terms, boundsOf) || slices.ContainsFunc(onRows, fails)
		})
		return nil
	})
	return slices.Concat(tasks...), err
}

// divide sorts runtime filters into those on a file's constants and the others.
func (s *fileSet) divide(selection source.Selection, runtime []source.RuntimeFilter) (onFolders, onRows []source.RuntimeFilter) {
	for _, filter := range runtime {
		if i := expr.IndexOf(selection.Columns, filter.Column().ID); i >= 0 && slices.Contains(s.all.Partitions, selection.Fields[i]) {
			onFolders = append(onFolders, filter)
		} else {
			onRows = append(onRows, filter)
		}
	}
	return onFolders, onRows
}

// skipper is a selection's filters in terms of the leaves that may have statistics.
type skipper struct {
	// terms have a column in place of each field of a struct.
	terms   []expr.Expr
	leaves  []leaf
	leafOf  map[expr.ColumnID]int
	fieldOf map[expr.ColumnID]int
}

func (s *fileSet) newSkipper(selection source.Selection, runtime []source.RuntimeFilter) *skipper {
	k := &skipper{leafOf: map[expr.ColumnID]int{}, fieldOf: map[expr.ColumnID]int{}}
	for i, column := range selection.Columns {
		k.fieldOf[column.ID] = selection.Fields[i]
	}
	var names map[expr.ColumnID][]string
	k.terms, names = logged.Leaves(selection, s.schema)
	used := expr.Columns(k.terms...)
	for _, filter := range runtime {
		used = append(used, filter.Column())
	}
	if len(used) == 0 {
		return k
	}
	all := s.leaves()
	for _, column := range used {
		same := func(l leaf) bool { return slices.Equal(l.name, names[column.ID]) && !l.declared.Type.Nested() }
		if at := slices.IndexFunc(k.leaves, same); at >= 0 {
			k.leafOf[column.ID] = at
		} else if at := slices.IndexFunc(all, same); at >= 0 {
			k.leafOf[column.ID], k.leaves = len(k.leaves), append(k.leaves, all[at])
		}
	}
	return k
}
