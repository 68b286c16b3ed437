package iceberg

import (
	"fmt"
	"slices"
	"testing"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
)

func TestTheScopeOfDeletes(t *testing.T) {
	byRegion := []spec.Column{{PartitionField: spec.PartitionField{Transform: spec.Identity}, To: types.String}}
	file := func(name string, content int32, sequence int64, partition ...any) *entry {
		e, err := newEntry(&spec.Entry{Sequence: &sequence, File: spec.File{Path: "/" + name, Content: content, Partition: partition}}, int32(len(partition)), byRegion[:len(partition)])
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	index := deleteIndex{byPath: map[string][]*entry{}, byPartition: map[string][]*entry{}}
	for _, e := range []*entry{
		file("positions", spec.PositionDeletes, 5, "eu"), file("keys", spec.EqualityDeletes, 5, "eu"),
		file("global", spec.EqualityDeletes, 5), file("unpartitioned", spec.PositionDeletes, 5),
	} {
		index.add(e)
	}
	for data, want := range map[*entry][]string{
		file("older", spec.Data, 4, "eu"): {"/positions", "/keys", "/global"}, file("as old", spec.Data, 5, "eu"): {"/positions"},
		file("newer", spec.Data, 6, "eu"): nil, file("elsewhere", spec.Data, 4, "us"): {"/global"}, file("null", spec.Data, 4, nil): {"/global"},
	} {
		var got []string
		for _, e := range index.of(data) {
			got = append(got, e.path)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has the deletes %s", data.path, fmt.Sprint(got))
		}
	}
}
