package lines

import (
	"bytes"
	"context"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/record"
)

// Fault is what is wrong with a record.
type Fault uint8

// The faults, which can be combined.
const (
	// Malformed makes the mode apply to the record.
	Malformed Fault = 1 << iota
	// Suspect only counts it, as Spark takes no notice.
	Suspect
)

// Decoder turns chunks into columns. It belongs to one worker.
type Decoder interface {
	// Begin is called before the chunks of each split.
	Begin(Split)
	// Load takes the next chunk.
	Load(chunk []byte) error
	// Next moves on to the chunk's next records and returns their number, at
	// most len(faults), which is the same each time. It sets the fault of each.
	Next(faults []Fault) int
	// Column fills out, already Reset to len(rows), with a field of those
	// records. A value that cannot be read is NULL, and makes its record Malformed.
	Column(field int, rows []uint32, out *vector.Vector, faults []Fault)
	// Record returns the text of one of the records.
	Record(row int) []byte
}

// NewDecoder returns a decoder of some fields of the stored schema.
type NewDecoder func(account *memory.Account, fields []int) Decoder

type scan struct {
	Policy
	subset     *files.Subset
	request    source.Request
	newDecoder NewDecoder
	splits     []Split
	fetcher    *files.Fetcher
	// fields are those to decode, and corrupt is the corrupt column's place in request.Columns, or -1.
	fields  []int
	corrupt int
}

// Scan cuts the subset into splits, to be read with the format's decoders.
func (p Policy) Scan(ctx context.Context, subset *files.Subset, request source.Request, newDecoder NewDecoder) (source.Scan, error) {
	s := &scan{Policy: p, subset: subset, request: request, newDecoder: newDecoder, splits: p.Cut(subset.Files, request.Threads)}
	s.fetcher = files.NewFetcher(ctx, request.Memory, len(s.splits), func(split int) (*files.File, []files.Range) {
		part := s.splits[split]
		return part.File, []files.Range{{Start: max(part.Start-1, 0), End: min(min(part.End, part.File.Size)+defaultChunk, part.File.Size)}}
	})
	corruptField := p.CorruptField(subset.Stored)
	if corruptField >= 0 && subset.Stored[corruptField].Type.Kind != types.StringKind {
		return nil, sqlerr.InvalidCorruptColumn.New("The column `%s` is for malformed records, so it must be a STRING.", p.CorruptColumn)
	}
	s.corrupt = slices.Index(request.Fields, corruptField)
	for _, field := range request.Fields {
		if field != corruptField && !slices.Contains(subset.Partitions, field) {
			s.fields = append(s.fields, field)
		}
	}
	if s.corrupt >= 0 && s.fields == nil {
		return nil, sqlerr.OnlyCorruptColumn.New("A query cannot read only `%s`: whether a record is malformed depends on "+
			"the columns that are read. Select others too.", p.CorruptColumn)
	}
	return s, nil
}

func (s *scan) Splits() int { return len(s.splits) }

func (s *scan) Origin(split int) (path string, start, length int64) {
	part := s.splits[split]
	return part.File.Path, part.Start, min(part.End, part.File.Size) - part.Start
}

// reader converts the columns that decide a row's fate first, and the others
// only for the rows that survive.
type reader struct {
	*scan
	file      *files.File
	chunker   *Chunker
	decoder   Decoder
	predicate *eval.Predicate
	// early and late are places in request.Columns.
	early, late []int
	// all holds every column: the early ones with a row for each record.
	all, kept, out *vector.Batch
	outputs        []int

	faults                    []Fault
	everyRow, rows, surviving []uint32
}

func (s *scan) NewReader() (source.Reader, error) {
	request, account := &s.request, s.request.Memory
	batchRows := request.Settings.BatchRows
	r := &reader{
		scan: s, chunker: s.NewChunker(account, request.Metrics), decoder: s.newDecoder(account, s.fields),
		all: vector.NewBatch(account, expr.Types(request.Columns)), kept: vector.NewBatch(account, expr.Types(request.Columns)),
		out:    &vector.Batch{Columns: make([]*vector.Vector, len(request.Output))},
		faults: account.Make[Fault](batchRows), everyRow: Sequence(account, batchRows),
		rows: account.Make[uint32](batchRows), surviving: account.Make[uint32](batchRows),
	}
	deciding := expr.Columns(request.Filters...)
	for _, filter := range request.RuntimeFilters {
		deciding = append(deciding, filter.Column())
	}
	for i, column := range request.Columns {
		switch {
		case i == s.corrupt:
		case s.Mode != record.Permissive || s.corrupt >= 0 || expr.IndexOf(deciding, column.ID) >= 0:
			r.early = append(r.early, i)
		default:
			r.late = append(r.late, i)
		}
	}
	for _, column := range request.Output {
		r.outputs = append(r.outputs, expr.IndexOf(request.Columns, column.ID))
	}
	var err error
	if len(request.Filters) > 0 {
		r.predicate, err = eval.NewPredicate(account, request.Columns, request.Filters)
	}
	return r, err
}

// Sequence returns the numbers below n.
func Sequence(account *memory.Account, n int) []uint32 {
	rows := account.Make[uint32](n)
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}

func (r *reader) Read(ctx context.Context, split int, emit func(*vector.Batch) error) error {
	r.file = r.splits[split].File
	r.decoder.Begin(r.splits[split])
	handle, err := r.fetcher.Open(ctx, split, r.file)
	if err != nil {
		return err
	}
	return r.chunker.readOpen(ctx, r.splits[split], handle, func(chunk []byte) error {
		if err := r.decoder.Load(chunk); err != nil {
			return r.file.Failed(err)
		}
		for records := r.decoder.Next(r.faults); records > 0; records = r.decoder.Next(r.faults) {
			err := r.decode(records)
			if err == nil && r.out.Len > 0 {
				err = emit(r.out)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// decode fills out with those of the decoder's records that pass.
func (r *reader) decode(records int) error {
	r.all.Len = records
	for _, i := range r.early {
		r.convert(i, r.everyRow[:records])
	}
	if r.corrupt >= 0 {
		r.copyCorrupt(r.all.Columns[r.corrupt], records)
	}
	rows, err := r.choose(records)
	if err != nil {
		return err
	}
	for _, i := range r.late {
		r.convert(i, rows)
	}
	for place, i := range r.outputs {
		column := r.all.Columns[i]
		if column.Len() != len(rows) {
			r.kept.Columns[i].Gather(column, rows)
			column = r.kept.Columns[i]
		}
		r.out.Columns[place] = column
	}
	r.out.Len = len(rows)
	r.request.Metrics.Add(metrics.RowsRead, int64(records))
	r.request.Metrics.Add(metrics.MalformedRows, int64(records-bytes.Count(memory.Reinterpret[byte](r.faults[:records]), []byte{0})))
	return nil
}

func (r *reader) convert(column int, rows []uint32) {
	out, field := r.all.Columns[column], r.request.Fields[column]
	if value, ok := r.subset.PartitionValue(r.file, field); ok {
		out.SetConstant(value, len(rows))
		return
	}
	out.Reset(len(rows))
	r.decoder.Column(field, rows, out, r.faults)
}

func (r *reader) copyCorrupt(out *vector.Vector, records int) {
	out.Reset(records)
	for row, fault := range r.faults[:records] {
		if fault&Malformed != 0 {
			out.SetBytes(row, r.decoder.Record(row))
		} else {
			out.SetNull(row)
		}
	}
}

// choose returns the records that the mode and the filters let through.
func (r *reader) choose(records int) (rows []uint32, err error) {
	if rows, err = r.wellFormed(records); err != nil || len(rows) == 0 {
		return nil, err
	}
	if r.predicate != nil {
		// A filter that can fail must not see the records that were dropped.
		in := r.all
		if len(rows) < records {
			r.kept.Gather(r.all, rows)
			in = r.kept
		}
		passed, err := r.predicate.Select(in)
		if err != nil {
			return nil, err
		}
		if len(rows) < records {
			vector.Take(rows, rows, passed)
			passed = rows[:len(passed)]
		}
		rows = passed
	}
	for _, filter := range r.request.RuntimeFilters {
		values := r.all.Columns[expr.IndexOf(r.request.Columns, filter.Column().ID)]
		if len(rows) < records {
			scratch := r.kept.Columns[expr.IndexOf(r.request.Columns, filter.Column().ID)]
			scratch.Gather(values, rows)
			values = scratch
		}
		passed := r.surviving[:filter.Select(values, r.surviving)]
		vector.Take(r.rows, rows, passed)
		rows = r.rows[:len(passed)]
	}
	return rows, nil
}

func (r *reader) wellFormed(records int) ([]uint32, error) {
	if r.Mode == record.Permissive {
		return r.everyRow[:records], nil
	}
	rows := r.rows[:0]
	for row, fault := range r.faults[:records] {
		switch {
		case fault&Malformed == 0:
			rows = append(rows, uint32(row))
		case r.Mode == record.FailFast:
			return nil, r.file.Failed(sqlerr.MalformedRecord.New("The mode is FAILFAST, and this record does not fit the schema: %s",
				record.Excerpt(r.decoder.Record(row))))
		}
	}
	return rows, nil
}
