package window

import (
	"math"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/exec/pipeline"
	"github.com/carbidesql/carbide/internal/exec/sort"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// tape is whole partitions in order, in chunks that are kept in memory or on disk.
type tape struct {
	*operator
	owner   *pipeline.Operator // of the tape's memory
	keepers []*pipeline.Keeper
	// types are the layout's, then those of the flags for partitions and for peers.
	types  []types.Type
	chunks []*chunk
	// starts holds the number of rows before each chunk, and then the total.
	starts    []int
	summaries map[*call]*summary
}

// chunk keeps each column by itself, since a call that looks into it needs few.
type chunk struct {
	rows    int
	columns []pipeline.Kept
	// outer holds the keys of the first and the last row.
	outer             *vector.Batch
	partitions, peers outline
	// firstPeers is the number of the first peers of the partition that the chunk begins in.
	firstPeers uint32
	// lastPeers counts the chunk's groups of peers from where its last partition begins.
	lastPeers int
}

// outline is what a chunk's neighbours need to know of its groups, and it of theirs.
type outline struct {
	// A group begins in this many rows after the first: at the earliest in second, at the latest in last.
	count, second, last int
	// continues means that the first row belongs to the last group of the chunk before.
	continues          bool
	first, end, before uint32 // as in groups
}

func outlineOf(starts []bool) (o outline) {
	for row := len(starts) - 1; row > 0; row-- {
		if starts[row] {
			o.count, o.second, o.last = o.count+1, row, max(o.last, row)
		}
	}
	return o
}

// streamTape is for sections that together are whole partitions.
func (o *operator) streamTape(sections ...sort.Section) pipeline.Stream {
	return pipeline.Later(func() (pipeline.Stream, error) {
		t := &tape{operator: o, owner: o.Part(1), types: append(o.layout.Types(), types.Boolean, types.Boolean), summaries: map[*call]*summary{}}
		for range o.Threads {
			keeper := t.owner.NewKeeper()
			keeper.ToDisk = len(sections) > 1 // little of it would fit, and that would starve the later sections
			t.keepers = append(t.keepers, keeper)
		}
		for _, section := range sections {
			if err := t.record(section); err != nil {
				return pipeline.Stream{}, err
			}
		}
		t.join()
		if err := t.summarize(); err != nil {
			return pipeline.Stream{}, err
		}
		return o.Morsels(len(t.chunks), func(_ *pipeline.Worker, next pipeline.Push) (pipeline.Read, error) {
			out := o.newEmitter(next)
			return func(chunk int) error {
				account := o.Memory.Open("Window")
				defer account.Close()
				return out.emit(t.open(account, chunk))
			}, nil
		}).Finally(t.close), nil
	})
}

func (t *tape) close() {
	t.owner.Memory.Close()
	for _, keeper := range t.keepers {
		keeper.Discard()
	}
}

// record sorts a section onto the end of the tape, a bucket to a chunk.
func (t *tape) record(section sort.Section) error {
	rows, err := section.Load()
	if err != nil {
		return err
	}
	defer rows.Close()
	buckets, err := rows.Distribute(slices.Concat(t.partition, t.order, rows.Arrival), sort.SplitTies)
	if err != nil {
		return err
	}
	chunks, readers := make([]*chunk, buckets.Len()), make([]*sort.Reader, t.Threads)
	err = t.Parallel(len(chunks), func(worker, bucket int) (err error) {
		if readers[worker] == nil {
			readers[worker] = buckets.NewReader()
		}
		account := t.Memory.Open("Window")
		defer account.Close()
		if readers[worker].Load(bucket); readers[worker].Batch.Len > 0 {
			chunks[bucket], err = t.keep(t.sortBucket(account, readers[worker], rows.Arrival), t.keepers[worker])
		}
		return err
	})
	t.chunks = append(t.chunks, slices.DeleteFunc(chunks, func(c *chunk) bool { return c == nil })...)
	return err
}

func (t *tape) keep(s *sorted, keeper *pipeline.Keeper) (*chunk, error) {
	c := &chunk{rows: s.rows, partitions: outlineOf(s.partitions.starts), peers: outlineOf(s.peers.starts), outer: &vector.Batch{Len: 2}}
	c.lastPeers = 1 + outlineOf(s.peers.starts[c.partitions.last:]).count
	for _, key := range slices.Concat(t.partition, t.order) {
		outer := vector.New(t.owner.Memory, t.types[key.Column])
		outer.Append(s.unsorted.Columns[key.Column], []uint32{s.order[0], s.order[s.rows-1]})
		c.outer.Columns = append(c.outer.Columns, outer)
	}
	flags := [][]bool{s.partitions.starts, s.peers.starts}
	for i := range t.types {
		column := vector.NewBatch(t.owner.Memory, t.types[i:i+1])
		if flag := i - (len(t.types) - len(flags)); flag >= 0 {
			column.Reset(s.rows)
			copy(column.Columns[0].Values[bool](), flags[flag])
		} else {
			column.Append(&vector.Batch{Columns: s.unsorted.Columns[i : i+1]}, s.order)
		}
		kept, err := keeper.Keep(column, 0, s.rows)
		if err != nil {
			return nil, err
		}
		c.columns = append(c.columns, kept[0])
	}
	return c, nil
}

// join works out how each chunk's groups go on in its neighbours.
func (t *tape) join() {
	t.starts = []int{0}
	for i, c := range t.chunks {
		if t.starts = append(t.starts, t.starts[i]+c.rows); i > 0 {
			agreed := agreeingKeys(t.chunks[i-1].outer, c.outer)
			c.partitions.continues, c.peers.continues = agreed >= len(t.partition), agreed == len(c.outer.Columns)
		}
	}
	if t.starts[len(t.chunks)] > math.MaxInt32 {
		panic(sqlerr.Unsupported.New("A window partition cannot have more than %d rows.", math.MaxInt32))
	}
	t.carry(func(c *chunk) *outline { return &c.partitions })
	t.carry(func(c *chunk) *outline { return &c.peers })
	var firstPeers uint32
	for _, c := range t.chunks {
		if c.firstPeers = firstPeers; !c.partitions.continues {
			firstPeers = c.peers.before
		}
		if c.partitions.count > 0 {
			firstPeers = c.peers.after() - uint32(c.lastPeers)
		}
	}
}

// after returns the number of groups that have begun by the chunk's end.
func (o *outline) after() uint32 { return o.before + uint32(o.count+vector.Bit(!o.continues)) }

func (t *tape) carry(of func(*chunk) *outline) {
	var first, before uint32
	for i, c := range t.chunks {
		o := of(c)
		o.first, o.before = first, before
		if before = o.after(); o.count > 0 || !o.continues {
			first = uint32(t.starts[i] + o.last)
		}
	}
	end := t.starts[len(t.chunks)]
	for i, c := range slices.Backward(t.chunks) {
		o := of(c)
		if o.end = uint32(end); !o.continues {
			end = t.starts[i]
		} else if o.count > 0 {
			end = t.starts[i] + o.second
		}
	}
}

// agreeingKeys counts the leading keys in which one chunk ends as the next begins.
func agreeingKeys(earlier, later *vector.Batch) int {
	for i, a := range earlier.Columns {
		b := later.Columns[i]
		if a.IsNull(1) != b.IsNull(0) || !a.IsNull(1) && vector.Compare(a, 1, b, 0) != 0 {
			return i
		}
	}
	return len(earlier.Columns)
}

func (t *tape) open(account *memory.Account, number int) *sorted {
	c, columns := t.chunks[number], len(t.types)-2
	s := newSorted(account, c.rows, columns)
	s.tape, s.chunk, s.base = t, number, t.starts[number]
	for i, g := range []*groups{&s.partitions, &s.peers} {
		o := [...]outline{c.partitions, c.peers}[i]
		copy(g.starts, t.column(account, number, columns+i).Values[bool]())
		g.starts[0], g.base, g.first, g.end, g.before = !o.continues, uint32(s.base), o.first, o.end, o.before
	}
	return s
}

// column panics if the disk fails, as an account does if memory does.
func (t *tape) column(account *memory.Account, chunk, column int) *vector.Vector {
	b, err := t.owner.NewFetcher(account, t.types[column:column+1]).Fetch(t.chunks[chunk].columns[column])
	if err != nil {
		panic(err)
	}
	return b.Columns[0]
}
