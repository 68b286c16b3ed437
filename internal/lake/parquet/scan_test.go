package parquet

import (
	"slices"
	"testing"
)

func TestARowGroupIsCutOnceForEachThreadAtMost(t *testing.T) {
	for _, c := range []struct {
		threads, leastRows int
		ends               []int
	}{
		{1, 10, []int{1200}},
		{3, 10, []int{400, 800, 1200}},
		{8, 500, []int{600, 1200}},
	} {
		var ends []int
		for _, part := range cutFiner([]split{{end: 1200}}, c.threads, c.leastRows) {
			ends = append(ends, part.end)
		}
		if !slices.Equal(ends, c.ends) {
			t.Errorf("%+v: the parts end at %v", c, ends)
		}
	}
}
