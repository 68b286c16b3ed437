package function

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	defineAggregate("approx_count_distinct", "Estimates the number of distinct values by HyperLogLog++. The second argument is the relative standard deviation, by default 0.05.",
		bindDistinctEstimate, Example{"approx_count_distinct(id) FROM range(1000)", "1026"})
	defineAggregate("histogram_numeric", "Returns a histogram of at most so many bins of varying width, each as its centre x and its height y.",
		bindHistogram, Example{"histogram_numeric(x, 2) FROM VALUES (0.0), (1.0), (10.0) AS t(x)", "[{0.5, 2.0}, {10.0, 1.0}]"})
	defineAggregate("count_min_sketch", "Returns a count-min sketch of integers, strings or binaries in Spark's format, for a relative error, a confidence and a seed.",
		bindCountMinSketch, Example{"hex(count_min_sketch(x, 1.0D, 0.5D, 1)) FROM VALUES (1), (2), (1) AS t(x)",
			"0000000100000000000000030000000100000002000000005D8D6AB900000000000000010000000000000002"})
	Lookup("count_min_sketch").Parameters = []NamedParameter{{Name: "column"}, {Name: "epsilon"}, {Name: "confidence"}, {Name: "seed"}}
}

//go:embed hyperloglog_bias.txt
var biasText string

// biasTables holds three rows for each precision from leastPrecision on.
var biasTables = sync.OnceValue(func() (rows [][]float64) {
	for line := range strings.Lines(biasText) {
		if line[0] != '#' {
			rows = append(rows, nil)
			for word := range strings.FieldsSeq(line) {
				x, _ := strconv.ParseFloat(word, 64)
				rows[len(rows)-1] = append(rows[len(rows)-1], x)
			}
		}
	}
	return rows
})

// The bits of a hash that choose a register.
const leastPrecision, mostPrecision = 4, 24

func bindDistinctEstimate(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(1, 2); err != nil {
		return nil, err
	}
	deviation := 0.05
	if len(r.Args) == 2 {
		if kind := r.kindOf(1); r.Args[1].Value == nil || kind != types.DoubleKind && kind != types.DecimalKind {
			return nil, sqlerr.DeviationNotLiteral.New("The second argument of `approx_count_distinct` must be a constant fraction.")
		}
		deviation, _ = numberOf(r.Args[1].Value, r.Args[1].Type)
	}
	exact := math.Ceil(2 * math.Log(1.106/deviation) / math.Ln2)
	if !(exact >= leastPrecision && exact <= mostPrecision) {
		return nil, sqlerr.FailedFunctionCall.New("The relative standard deviation of `approx_count_distinct` must be from 0.0003 to 0.39, not %v.", deviation)
	}
	precision := uint(exact)
	bound := Aggregate{Bound: Bound{Name: r.Name, Args: r.givenTypes(r.Args[0].Type), Result: types.Long}, Commutative: true, IgnoresDuplicates: true}
	return newBlobAggregate(bound, func(account *memory.Account, arena *memory.Arena) fold[blob] {
		h, hashes := &hasher{hash: xxhash64}, []int64(nil)
		return fold[blob]{
			update: func(states states[blob], args []*vector.Vector) {
				hashes = account.Reuse(hashes, len(states.rows))
				vector.Fill(hashes, hashSeed)
				h.column(args[0], hashes)
				for i, signed := range hashes {
					hash := uint64(signed)
					register := &states.at(i).zeroed[uint8](arena, 1<<precision)[hash>>(64-precision)]
					*register = max(*register, uint8(bits.LeadingZeros64(hash<<precision|1<<(precision-1))+1))
				}
			},
			merge: func(into, from *blob) {
				if into.size == 0 {
					*into = *from
					return
				}
				registers := into.items[uint8]()
				for i, zeros := range from.items[uint8]() {
					registers[i] = max(registers[i], zeros)
				}
			},
			finish: finishEach(func(state *blob) (int64, bool, error) {
				return int64(math.Round(estimateDistinct(state.items[uint8]()))), true, nil
			}),
		}
	}), nil
}

func estimateDistinct(registers []uint8) float64 {
	if len(registers) == 0 {
		return 0
	}
	m, precision := float64(len(registers)), bits.Len(uint(len(registers)))-1
	sum, empty := 0.0, 0
	for _, zeros := range registers {
		sum += math.Float64frombits(uint64(1023-int(zeros)) << 52)
		empty += vector.Bit(zeros == 0)
	}
	alpha := 0.7213 / (1 + 1.079/m)
	if precision < 7 {
		alpha = [...]float64{0.673, 0.697, 0.709}[precision-leastPrecision]
	}
	raw, linear := alpha*m*m/sum, m*math.Log(m/float64(empty))
	tables := biasTables()[min(3*(precision-leastPrecision), len(biasTables())):]
	switch {
	case empty > 0 && (raw <= 2.5*m || len(tables) > 0 && linear <= tables[0][0]):
		return linear
	case raw >= 5*m || len(tables) == 0:
		return raw
	}
	// The bias is the mean of those of the nearest measured estimates.
	const neighbours = 6
	estimates, biases := tables[1], tables[2]
	first, _ := slices.BinarySearch(estimates, raw)
	first = max(first-neighbours+1, 0)
	for first+neighbours < len(estimates) && math.Abs(raw-estimates[first+neighbours]) < math.Abs(raw-estimates[first]) {
		first++
	}
	nearest, bias := biases[first:min(first+neighbours, len(biases))], 0.0
	for _, b := range nearest {
		bias += b
	}
	return raw - bias/float64(len(nearest))
}

// histogram is a state with the bins of Ben-Haim and Tom-Tov, "A streaming
// parallel decision tree algorithm" (2010), and the generator that breaks its ties.
type histogram struct{ bins, generator blob }

type bin struct{ centre, height float64 }

func bindHistogram(r *Request) (*Aggregate, error) {
	if err := r.CheckCount(2, 2); err != nil {
		return nil, err
	}
	t, err := r.measurable()
	if err != nil {
		return nil, err
	}
	most, err := r.constantCount(1, 2, 0)
	result := types.Array(types.Struct(types.Field{Name: "x", Type: t, Nullable: true}, types.Field{Name: "y", Type: types.Double, Nullable: true}), true)
	bound := Bound{Name: r.Name, Args: r.givenTypes(t), Result: result, Nullable: true}
	return newBlobAggregate(Aggregate{Bound: bound}, func(account *memory.Account, arena *memory.Arena) fold[histogram] {
		values := measure{account: account}
		return fold[histogram]{
			update: func(states states[histogram], args []*vector.Vector) {
				for i, x := range values.read(args[0]) {
					states.at(i).add(arena, bin{x, 1})
					states.at(i).trim(arena, most)
				}
			},
			merge: func(into, from *histogram) {
				for _, b := range from.bins.items[bin]() {
					into.add(arena, b)
				}
				into.trim(arena, most)
			},
			finish: finishHistograms,
		}
	}), err
}

func (h *histogram) add(arena *memory.Arena, added bin) {
	bins := h.bins.items[bin]()
	at, found := slices.BinarySearchFunc(bins, added.centre, func(b bin, x float64) int { return vector.CompareFloats(b.centre, x) })
	if found {
		bins[at].height += added.height
		return
	}
	bins = h.bins.resize[bin](arena, len(bins)+1)
	copy(bins[at+1:], bins[at:])
	bins[at] = added
}

// trim joins the closest bins until few enough are left.
func (h *histogram) trim(arena *memory.Arena, most int) {
	for bins := h.bins.items[bin](); len(bins) > most; bins = h.bins.resize[bin](arena, len(bins)-1) {
		if h.generator.size == 0 {
			h.generator.assign(arena, []javaRandom{newJavaRandom(31183)}) // Spark's seed
		}
		generator, closest, least, ties := h.generator.at.As[javaRandom](), 0, bins[1].centre-bins[0].centre, 1.0
		for i := 1; i < len(bins)-1; i++ {
			if distance := bins[i+1].centre - bins[i].centre; distance < least {
				closest, least, ties = i, distance, 1
			} else if distance == least {
				if ties++; generator.uniform() <= 1/ties {
					closest = i
				}
			}
		}
		left, right := bins[closest], bins[closest+1]
		height := left.height + right.height
		bins[closest] = bin{float64(left.centre*(left.height/height)) + float64(right.centre/height*right.height), height}
		copy(bins[closest+1:], bins[closest+2:])
	}
}

func finishHistograms(states states[histogram], out *vector.Vector) error {
	all := out.Children()[0]
	for row := range states.rows {
		bins, start := states.at(row).bins.items[bin](), all.Len()
		if out.Values[vector.Span]()[row] = (vector.Span{Offset: uint32(start), Len: uint32(len(bins))}); len(bins) == 0 {
			out.SetNull(row)
		}
		all.Resize(start + len(bins))
		for i, b := range bins {
			setMeasured(all.Children()[0], start+i, b.centre)
			all.Children()[1].Values[float64]()[start+i] = b.height
		}
	}
	return nil
}

// mostSketchCounters bounds a count-min sketch at 128 MiB.
const mostSketchCounters = 1 << 24

// countMin is the shape of a sketch: a row of counters for each multiplier.
type countMin struct {
	width       int
	multipliers []int64
}

func (r *Request) countMin() (c countMin, _ error) {
	if err := r.CheckCount(4, 4); err != nil {
		return c, err
	}
	isSeed := func(t types.Type) bool { return t.Kind == types.IntKind || t.Kind == types.LongKind }
	err := cmp.Or(
		uncast(0, "an integer, a string or a binary", func(t types.Type) bool { return t.Integral() || t.Layout() == types.ViewLayout })(r, nil),
		exactly(1, "DOUBLE", types.Double.Equal)(r, nil), exactly(2, "DOUBLE", types.Double.Equal)(r, nil), exactly(3, "INT or BIGINT", isSeed)(r, nil))
	for arg := 1; arg < 4 && err == nil; arg++ {
		_, err = r.constant(arg)
	}
	if err != nil {
		return c, err
	}
	tolerance, confidence := r.Args[1].Value.(float64), r.Args[2].Value.(float64)
	width, depth := math.Ceil(2/tolerance), math.Ceil(-math.Log1p(-confidence)/math.Ln2)
	if !(width >= 1 && depth >= 1 && width*depth <= mostSketchCounters) {
		return c, sqlerr.ValueOutOfRange.New("`count_min_sketch` takes a positive error and a confidence between 0 and 1 that need at most %d counters.", mostSketchCounters)
	}
	c.width = int(width)
	for generator := newJavaRandom(int64(int32(integerOf(r.Args[3].Value)))); len(c.multipliers) < int(depth); {
		if multiplier := int64(generator.bits(31)); multiplier < math.MaxInt32 {
			c.multipliers = append(c.multipliers, multiplier)
		}
	}
	return c, nil
}

func (c *countMin) add(counters []int64, v *vector.Vector, row int) {
	if v.Layout != types.ViewLayout {
		for i, multiplier := range c.multipliers {
			hash := multiplier * v.Integer(row)
			counters[i*c.width+int((hash+hash>>32)&math.MaxInt32)%c.width]++
		}
		return
	}
	value := v.Values[vector.View]()[row].Bytes()
	first := murmur3(value, 0)
	second := murmur3(value, first)
	for i := range c.multipliers {
		column := int(int32(first)+int32(i)*int32(second)) % c.width
		counters[i*c.width+max(column, -column)]++
	}
}

// append writes a version, the total, the shape, the multipliers and the counters, high byte first.
func (c *countMin) append(dst []byte, counters []int64) []byte {
	var total int64
	for _, count := range counters[:c.width] {
		total += count
	}
	dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(dst, 1), uint64(total))
	dst = binary.BigEndian.AppendUint64(dst, uint64(len(c.multipliers))<<32|uint64(c.width))
	for _, words := range [][]int64{c.multipliers, counters} {
		for _, word := range words {
			dst = binary.BigEndian.AppendUint64(dst, uint64(word))
		}
	}
	return dst
}

func bindCountMinSketch(r *Request) (*Aggregate, error) {
	shape, err := r.countMin()
	if err != nil {
		return nil, err
	}
	size, bound := shape.width*len(shape.multipliers), Bound{Name: r.Name, Args: r.givenTypes(r.Args[0].Type), Result: types.Binary}
	return newBlobAggregate(Aggregate{Bound: bound, Commutative: true}, func(_ *memory.Account, arena *memory.Arena) fold[blob] {
		return fold[blob]{
			update: func(states states[blob], args []*vector.Vector) {
				for row := range states.rows {
					shape.add(states.at(row).zeroed[int64](arena, size), args[0], row)
				}
			},
			merge: func(into, from *blob) {
				counters := into.zeroed[int64](arena, size)
				for i, count := range from.items[int64]() {
					counters[i] += count
				}
			},
			finish: func(states states[blob], out *vector.Vector) error {
				for row := range states.rows {
					state, room := *states.at(row), out.Arena().Bytes(20+8*(len(shape.multipliers)+size))
					out.Values[vector.View]()[row] = vector.ViewOf(shape.append(room[:0], state.zeroed[int64](out.Arena(), size)))
				}
				return nil
			},
		}
	}), nil
}
