package change

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// A row's place on the Z curve interleaves the bits of its columns' ranks. Ranks,
// taken from a sample, spread any distribution of any type evenly over the bits.
const (
	mostRankBits = 10
	sampledRows  = 1 << 15
	// mostColumns leaves each at least one bit of a BIGINT.
	mostColumns = 63
	// longestKey is how much of a sampled string is kept.
	longestKey = 256
)

// clustered returns the rows of a scan along the curve, which for one column is its plain order.
func (r Runner) clustered(ctx context.Context, scan logical.Plan, rewrite source.Rewrite) (logical.Plan, error) {
	if len(rewrite.ClusterBy) > mostColumns {
		return nil, sqlerr.Unsupported.New("Rows can be Z-ordered by at most %d columns.", mostColumns)
	}
	keys, err := r.resolve(scan.Output(), rewrite.ClusterBy)
	if err != nil {
		return nil, err
	}
	place := keys[0]
	if len(keys) > 1 {
		bits := min(mostRankBits, mostColumns/len(keys))
		samples, err := r.sample(ctx, scan, keys, rewrite.Rows)
		if err != nil {
			return nil, err
		}
		for i, key := range keys {
			rank := &expr.Call{Function: newRanker(samples[i], bits).function(key.Type(), bits, i, len(keys)), Args: []expr.Expr{key}}
			if i == 0 {
				place = rank
			} else if place, err = expr.NewCall(r.Settings, "|", place, rank); err != nil {
				return nil, err
			}
		}
	}
	return &logical.Sort{Input: scan, Keys: []expr.SortKey{{Expr: place, NullsFirst: true}}}, nil
}

// resolve follows names that the table has checked.
func (r Runner) resolve(columns []*expr.Column, names [][]string) (keys []expr.Expr, err error) {
	for _, name := range names {
		var key expr.Expr = columns[slices.IndexFunc(columns, func(c *expr.Column) bool { return strings.EqualFold(c.Name, name[0]) })]
		for _, part := range name[1:] {
			at := slices.IndexFunc(key.Type().Fields, func(f types.Field) bool { return strings.EqualFold(f.Name, part) })
			if key, err = expr.NewCall(r.Settings, function.GetField, key, &expr.Literal{Value: int32(at), DataType: types.Int}); err != nil {
				return nil, err
			}
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// point is a value as it is ordered: a number by its word, and a string by its text.
type point struct {
	word uint64
	text []byte
}

// sample returns some values other than NULL of each key.
func (r Runner) sample(ctx context.Context, scan logical.Plan, keys []expr.Expr, rows int64) ([][]point, error) {
	chance, err := expr.NewCall(r.Settings, "rand", &expr.Literal{Value: int64(1), DataType: types.Long})
	if err == nil {
		chance, err = expr.NewCall(r.Settings, function.Less, chance, &expr.Literal{Value: sampledRows / float64(rows+1), DataType: types.Double})
	}
	if err != nil {
		return nil, err
	}
	query := &logical.Project{Input: &logical.Filter{Input: scan, Terms: []expr.Expr{chance}}}
	for _, key := range keys {
		query.Items = append(query.Items, expr.Named{Column: expr.NewColumn("key", key.Type(), true), Expr: key})
	}
	samples := make([][]point, len(keys))
	return samples, r.Run(ctx, query, func(b *vector.Batch) error {
		for i, column := range b.Columns {
			for row := range b.Len {
				switch values, at := column.Locate(row); {
				case values.IsNull(at):
				case values.Layout == types.ViewLayout:
					text := values.Values[vector.View]()[at].Bytes()
					samples[i] = append(samples[i], point{text: bytes.Clone(text[:min(len(text), longestKey)])})
				default:
					samples[i] = append(samples[i], point{word: wordAt(values, at)})
				}
			}
		}
		return nil
	})
}

// wordAt maps a number to a word of the same order.
func wordAt(v *vector.Vector, row int) uint64 {
	const sign = 1 << 63
	var x float64
	switch v.Layout {
	case types.BoolLayout, types.Int8Layout:
		return uint64(v.Values[int8]()[row]) ^ sign
	case types.Int16Layout:
		return uint64(v.Values[int16]()[row]) ^ sign
	case types.Int32Layout:
		return uint64(v.Values[int32]()[row]) ^ sign
	case types.Int64Layout:
		return uint64(v.Values[int64]()[row]) ^ sign
	case types.Int128Layout:
		x = decimal.ToFloat64(v.Values[decimal.Int128]()[row], 0)
	case types.Float32Layout:
		x = float64(v.Values[float32]()[row])
	default:
		x = v.Values[float64]()[row]
	}
	word := math.Float64bits(x)
	return word ^ (uint64(int64(word)>>63) | sign)
}

// ranker finds among evenly spaced quantiles how many are below a value.
type ranker struct {
	// words has one less than a power of two. Those of strings are the eight bytes after the prefix.
	words  []uint64
	texts  [][]byte
	prefix []byte
}

func newRanker(sample []point, bits int) *ranker {
	if len(sample) == 0 {
		sample = []point{{}}
	}
	slices.SortFunc(sample, func(a, b point) int { return cmp.Or(cmp.Compare(a.word, b.word), bytes.Compare(a.text, b.text)) })
	k := &ranker{prefix: sample[0].text}
	for last := sample[len(sample)-1].text; !bytes.HasPrefix(last, k.prefix); {
		k.prefix = k.prefix[:len(k.prefix)-1]
	}
	for i := 1; i < 1<<bits; i++ {
		quantile := sample[(i*len(sample)-1)>>bits]
		if quantile.text != nil {
			quantile.word = k.wordOf(quantile.text)
		}
		k.words, k.texts = append(k.words, quantile.word), append(k.texts, quantile.text)
	}
	return k
}

func (k *ranker) wordOf(text []byte) uint64 {
	rest, shares := bytes.CutPrefix(text, k.prefix)
	switch {
	case shares && len(rest) >= 8:
		return binary.BigEndian.Uint64(rest)
	case shares:
		var padded [8]byte
		copy(padded[:], rest)
		return binary.BigEndian.Uint64(padded[:])
	case bytes.Compare(text, k.prefix) < 0:
		return 0
	default:
		return math.MaxUint64
	}
}

func (k *ranker) rankOfWord(word uint64) (rank int) {
	for step := (len(k.words) + 1) / 2; step > 0; step /= 2 {
		rank += step & -vector.Bit(k.words[rank+step-1] < word)
	}
	return rank
}

func (k *ranker) rankOfText(text []byte) int {
	word := k.wordOf(text)
	rank := k.rankOfWord(word)
	if rank < len(k.words) && k.words[rank] == word {
		further, _ := slices.BinarySearchFunc(k.texts[rank:], text, bytes.Compare)
		rank += further
	}
	return rank
}

// function returns a value's rank with its bits where the i-th of so many columns has them. NULL ranks first.
func (k *ranker) function(t types.Type, bits, i, columns int) *function.Scalar {
	spread := make([]int64, 1<<bits)
	for rank := range spread {
		for bit := range bits {
			spread[rank] |= int64(rank>>bit&1) << (bit*columns + columns - 1 - i)
		}
	}
	kernel := func(call *function.Call) error {
		values, out := call.Args[0], call.Out.Values[int64]()
		nulls := values.Nulls()
		for row := range out {
			switch {
			case nulls != nil && nulls[row]:
				out[row] = 0
			case values.Layout == types.ViewLayout:
				out[row] = spread[k.rankOfText(values.Values[vector.View]()[row].Bytes())]
			default:
				out[row] = spread[k.rankOfWord(wordAt(values, row))]
			}
		}
		return nil
	}
	return &function.Scalar{
		Bound:     function.Bound{Name: "zorder_rank_" + strconv.Itoa(i), Args: []types.Type{t}, Result: types.Long},
		NewKernel: func(*memory.Account) function.Kernel { return kernel },
	}
}
