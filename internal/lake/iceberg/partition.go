package iceberg

import (
	"context"
	"net/url"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// mostFolderBytes keeps a long partition value from making a name that is too long. The value is in the manifest.
const mostFolderBytes = 100

// Partitioning is how a row's partition follows from it.
type Partitioning struct {
	Columns []spec.Column
	// Places has the place of each one's column, and then of each field on the way to its source.
	Places [][]int
}

// Spell implements logged.Speller.
func (p *Partitioning) Spell(folder files.Folder) string {
	var name strings.Builder
	for i, column := range p.Columns {
		value := url.QueryEscape(column.Spell(folder.Keys[i], folder.Values[i]))
		name.WriteString(url.QueryEscape(column.Name) + "=" + value[:min(len(value), mostFolderBytes)] + "/")
	}
	return name.String()
}

// write gives an Output the rows with their partition values.
type write struct {
	source.Write
	Partitioning
	account *memory.Account
	parts   func(threads int) int
}

// Partitioned implements source.PartitionedWrite.
func (w *write) Partitioned() bool { return source.IsPartitioned(w.Write) }

type limitedWrite struct{ *write }

func (w limitedWrite) MostParts(threads int) int { return w.parts(threads) }

// Assignment is a write's share for a task.
type Assignment struct {
	source.Sink
	*Partitioning
}

// Begin implements source.Sink.
func (a *Assignment) Begin(ctx context.Context, request source.WriteRequest) (source.Write, error) {
	inner, err := a.Sink.Begin(ctx, request)
	return attempt{&write{Write: inner, Partitioning: *a.Partitioning, account: request.Memory}}, err
}

type attempt struct{ *write }

func (a attempt) Receipt() any { return a.Write.(source.Receipted).Receipt() }

func (w *write) Delegate() source.Sink {
	return &Assignment{w.Write.(source.Delegator).Delegate(), &w.Partitioning}
}

func (w *write) Adopt(receipts []any) error { return w.Write.(source.Delegator).Adopt(receipts) }

func (w *write) NewWriter(part int) (source.Writer, error) {
	inner, err := w.Write.NewWriter(part)
	if len(w.Columns) == 0 {
		return inner, err
	}
	p := &partitioned{Writer: inner, write: w, account: w.account.Open("Partition values")}
	for _, column := range w.Columns {
		p.keys, p.flat = append(p.keys, vector.New(p.account, column.To)), append(p.flat, vector.New(p.account, column.From))
	}
	return p, err
}

// partitioned adds each row's partition values to it.
type partitioned struct {
	source.Writer
	write      *write
	account    *memory.Account
	keys, flat []*vector.Vector
	extended   vector.Batch
}

func (p *partitioned) Write(b *vector.Batch) error {
	p.extended.Columns, p.extended.Len = append(p.extended.Columns[:0], b.Columns...), b.Len
	for i := range p.keys {
		p.extended.Columns = append(p.extended.Columns, p.compute(i, b))
	}
	return p.Writer.Write(&p.extended)
}

func (p *partitioned) compute(i int, b *vector.Batch) *vector.Vector {
	column, place, out := p.write.Columns[i], p.write.Places[i], p.keys[i]
	if column.Transform == spec.Void {
		out.SetConstant(nil, b.Len)
		return out
	}
	in := b.Columns[place[0]]
	if len(place) == 1 && column.Transform == spec.Identity {
		return in
	}
	out.Reset(b.Len)
	if len(place) == 1 && out.Layout == types.Int32Layout && in.Layout != types.ViewLayout && column.From.Kind != types.DecimalKind {
		flat, apply, keys := in.Flatten(p.flat[i]), column.Transform.OnIntegers(column.From), out.Values[int32]()
		for row := range keys {
			if keys[row] = 0; flat.IsNull(row) {
				out.SetNull(row)
			} else {
				keys[row] = int32(apply(flat.Integer(row)))
			}
		}
		return out
	}
	for row := range b.Len {
		value := in.Get(row)
		for _, field := range place[1:] {
			if value != nil {
				value = value.([]vector.Value)[field]
			}
		}
		out.Set(row, column.Apply(value))
	}
	return out
}

func (p *partitioned) Close() error {
	defer p.account.Close()
	return p.Writer.Close()
}
