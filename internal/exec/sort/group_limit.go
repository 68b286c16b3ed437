package sort

import (
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
)

// mostTrimmedBatches is the size past which trimming a block would miss the cache.
const mostTrimmedBatches = 128

// GroupLimit keeps only the rows that rank among the first Count of their group.
type GroupLimit struct {
	Ranking expr.WindowKind
	Count   int
	// Metrics count the rows that the workers pass on.
	Metrics *metrics.Set
}

// Apply moves what it keeps of sorted rows to the front of each list, and
// returns how many those are, and how many groups. groups and peers say where each begins.
func (l *GroupLimit) Apply(order []uint32, groups, peers []bool) (kept, groupCount int) {
	everyRow, gaps := vector.Bit(l.Ranking == expr.RowNumber), l.Ranking != expr.DenseRank
	rank, seen := 0, 0
	for place, row := range order {
		group, peer := groups[place], peers[place]
		if seen++; group {
			rank, seen, groupCount = 1, 1, groupCount+1
		} else if everyRow|vector.Bit(peer) != 0 {
			if rank++; gaps {
				rank = seen
			}
		}
		order[kept], groups[kept], peers[kept] = row, group, peer
		kept += vector.Bit(rank <= l.Count)
	}
	return kept, groupCount
}

// trimmer applies a limit to one worker's open block whenever that has doubled,
// and steps aside once that no longer pays.
type trimmer struct {
	*GroupLimit
	groupKeys int
	trimAt    int // 0 after stepping aside
}

func (s *spiller) trim() {
	t, all, batchRows := s.trimmer, s.open, s.op.Settings.BatchRows
	sorter, groups, peers := NewSorter(s.account), s.account.Make[bool](all.Len), s.account.Make[bool](all.Len)
	defer sorter.Free()
	defer s.account.Free(groups)
	defer s.account.Free(peers)
	sorter.Reset(all.Len)
	sorter.Refine(all.Batch, s.keys[:t.groupKeys])
	sorter.MarkStarts(groups)
	sorter.Refine(all.Batch, s.keys[t.groupKeys:])
	sorter.MarkStarts(peers)
	kept, groupCount := t.Apply(sorter.Order(), groups, peers)
	t.Metrics.Add(metrics.OutputRows, int64(kept-all.Len))
	large, seen := kept > mostTrimmedBatches*batchRows, all.Len
	s.retain(sorter.Order()[:kept])
	switch {
	case groupCount > seen-seen/32, large && kept > seen-seen/4:
		t.trimAt = 0
	case large:
		s.open, t.trimAt = s.newBlock(), blockBatches*batchRows
	default:
		t.trimAt = max(2*kept, kept+blockBatches*batchRows)
	}
}
