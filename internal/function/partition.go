package function

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

// Partition is the piece of the input that a worker is computing. Its number
// does not depend on the timing of threads.
type Partition struct {
	Number int
	// File is the path of the file that the rows come from, if there is one.
	// Start and Length are the part of it that is being read.
	File          string
	Start, Length int64
}

func init() {
	const ofFile = " of the file that the row comes from, or "
	definePerPartition("spark_partition_id", "Returns the number of the piece of the input that the row is in.", types.Int, "0",
		func(p *Partition) vector.Value { return int32(p.Number) })
	definePerPartition("input_file_name", "Returns the URI"+ofFile+"the empty string.", types.String, "",
		func(p *Partition) vector.Value { return fileURI(p.File) })
	orNone := func(p *Partition, n int64) int64 {
		if p.File == "" {
			return -1
		}
		return n
	}
	definePerPartition("input_file_block_start", "Returns the offset of the part"+ofFile+"-1.", types.Long, "-1",
		func(p *Partition) vector.Value { return orNone(p, p.Start) })
	definePerPartition("input_file_block_length", "Returns the bytes in the part"+ofFile+"-1.", types.Long, "-1",
		func(p *Partition) vector.Value { return orNone(p, p.Length) })

	define("monotonically_increasing_id", "Returns numbers that are distinct and ascend, with gaps: the partition's number times 2^33, plus the row's.",
		returns(types.Long).resolving(nondeterministic).batch(func(r *runner) {
			next, entered := r.perPartition[int64]()
			if entered {
				*next = int64(r.partition().Number) << 33
			}
			for i := range r.Rows {
				r.Out.Values[int64]()[i] = *next
				*next++
			}
		}), Example{"monotonically_increasing_id()", "0"})
}

func fileURI(path string) string {
	if path == "" || strings.Contains(path, "://") {
		return path
	}
	absolute, _ := filepath.Abs(path)
	return (&url.URL{Scheme: "file", Path: absolute}).String()
}

func nondeterministic(_ *Request, bound *Scalar) error {
	bound.Nondeterministic = true
	return nil
}

func definePerPartition(name, doc string, t types.Type, example string, of func(*Partition) vector.Value) {
	define(name, doc, returns(t).resolving(nondeterministic).batch(func(r *runner) {
		r.Out.SetConstant(of(r.partition()), r.Rows)
	}), Example{name + "()", example})
}

func (c *Call) partition() *Partition {
	if c.Partition == nil {
		return &Partition{}
	}
	return c.Partition
}

// perPartition is state that is zero again on entering each partition.
func (r *runner) perPartition[T any]() (state *T, entered bool) {
	kept := r.state[struct {
		state T
		after int // the partition's number, plus one
	}]()
	if entered = kept.after != r.partition().Number+1; entered {
		kept.state, kept.after = *new(T), r.partition().Number+1
	}
	return &kept.state, entered
}
