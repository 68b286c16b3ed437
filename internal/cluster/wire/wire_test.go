package wire_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/carbidesql/carbide/internal/cluster/wire"
)

type node struct {
	Values      []any
	Empty, None []byte
	Names       map[string]int8
	Left, Right *node
	Call        func()
	own         int
}

var codec = wire.New(int64(0), 0.0, "", &node{})

func example() *node {
	leaf := &node{Values: []any{nil, int64(math.MinInt64), math.Inf(-1), "é"}, Empty: []byte{}}
	return &node{Values: []any{leaf}, Names: map[string]int8{"a": -1, "": 0}, Left: leaf, Right: leaf}
}

func TestValuesArriveAsTheyLeft(t *testing.T) {
	encoded, err := codec.Encode(example())
	if err != nil {
		t.Fatal(err)
	}
	got, err := codec.Decode[*node](encoded)
	if err != nil || !reflect.DeepEqual(got, example()) || got.Left != got.Right || got.Values[0] != got.Left {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWhatBelongsToOneProcessIsRefused(t *testing.T) {
	for _, value := range []*node{{Call: func() {}}, {own: 1}, {Values: []any{true}}} {
		if _, err := codec.Encode(value); err == nil {
			t.Errorf("%+v was sent", value)
		}
	}
}

func FuzzDecode(f *testing.F) {
	encoded, _ := codec.Encode(example())
	for end := range encoded {
		f.Add(encoded[:end+1])
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		if value, err := codec.Decode[*node](encoded); err == nil {
			if _, err := codec.Encode(value); err != nil {
				t.Error(err)
			}
		}
	})
}
