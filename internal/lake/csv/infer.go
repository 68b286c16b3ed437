package csv

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/csvtext"
	"github.com/carbidesql/carbide/internal/text/record"
)

// defaultMaxColumns is Spark's too.
const defaultMaxColumns = 20480

func (f *format) Infer(ctx context.Context, all []*files.File, settings *conf.Settings) ([]types.Field, error) {
	all, sample, err := f.firstSample(ctx, all)
	if err != nil || sample == nil {
		return []types.Field{}, err
	}
	first := f.fields(sample[0])
	if len(first) > f.maxColumns {
		return nil, sqlerr.Unsupported.New("%s has %d columns, and the option `maxColumns` allows %d.", all[0].Path, len(first), f.maxColumns)
	}
	schema := f.nameColumns(first, settings)
	if !f.inferTypes && !f.guess {
		return schema, nil
	}
	newSurveyor := func(account *memory.Account) *surveyor {
		return newSurveyor(account, f, sample[0], len(schema), settings)
	}
	surveyors, err := f.Survey(ctx, all, newSurveyor)
	if f.guess && !f.MultiLine && errors.Is(err, sqlerr.FailedReadFile) { // values with line breaks may explain it
		f.spanLines()
		surveyors, err = f.Survey(ctx, all, newSurveyor)
	}
	if err != nil || !f.inferTypes {
		return schema, err
	}
	for i := range schema {
		t := types.Null
		for _, s := range surveyors {
			t = record.Widen(t, s.types[i], types.String)
		}
		if t.Kind != types.NullKind {
			schema[i].Type = t
		}
	}
	return schema, nil
}

// firstSample returns the files from the first on that is not blank, and its first lines.
func (f *format) firstSample(ctx context.Context, all []*files.File) ([]*files.File, [][]byte, error) {
	for ; len(all) > 0; all = all[1:] {
		if head, err := f.Head(ctx, all[0]); err != nil {
			return nil, nil, err
		} else if sample := f.sample(head, f.MultiLine || f.guess); sample != nil {
			return all, sample, nil
		}
	}
	return nil, nil, nil
}

// nameColumns returns string columns. One without a name is called after its
// place, and those that share a name get their places added.
func (f *format) nameColumns(first []string, settings *conf.Settings) []types.Field {
	key, uses := strings.ToLower, map[string]int{}
	if settings.CaseSensitive {
		key = strings.Clone
	}
	for i := range first {
		uses[key(first[i])]++
	}
	schema := make([]types.Field, len(first))
	for i, name := range first {
		switch {
		case !f.header || name == "" || name == f.NullValue:
			name = "_c" + strconv.Itoa(i)
		case uses[key(name)] > 1:
			name += strconv.Itoa(i)
		}
		schema[i] = types.Field{Name: name, Type: types.String, Nullable: true}
	}
	return schema
}

// surveyor widens each column's type until it holds every value.
type surveyor struct {
	*decoder
	inference  csvtext.Inference
	headerLine []byte
	types      []types.Type
	faults     []lines.Fault
	rows       []uint32
	arena      memory.Arena
}

func newSurveyor(account *memory.Account, f *format, firstLine []byte, width int, settings *conf.Settings) *surveyor {
	s := &surveyor{
		decoder: newDecoder(account, f, width, settings), types: make([]types.Type, width), arena: account.NewArena(),
		faults: account.Make[lines.Fault](settings.BatchRows), rows: account.Make[uint32](settings.BatchRows),
	}
	if s.inference = (csvtext.Inference{Options: f.Options, Zone: s.zone}); f.guess {
		s.inference.Doubts = doubted
	}
	if s.ragged = lines.Malformed; f.header {
		s.headerLine = text.AppendValidUTF8(nil, firstLine)
	}
	return s
}

// Begin leaves the header in unless guessing, for Spark infers from all lines
// but those that equal the first file's header.
func (s *surveyor) Begin(split lines.Split) {
	if s.file = split.File; s.guess {
		s.decoder.Begin(split)
	}
}

func (s *surveyor) Survey(chunk []byte) error {
	if err := s.Load(chunk); err != nil {
		return s.file.Failed(err)
	}
	for records := s.Next(s.faults); records > 0; records = s.Next(s.faults) {
		rows := s.rows[:0]
		for row := range records {
			if !bytes.Equal(s.Record(row), s.headerLine) {
				rows = append(rows, uint32(row))
			}
		}
		if s.guess {
			if err := s.checkRecords(records, len(rows) < records); err != nil {
				return s.file.Failed(err)
			}
		}
		for place := range s.types {
			s.surveyColumn(place, rows)
		}
	}
	return nil
}

func (s *surveyor) surveyColumn(place int, rows []uint32) {
	t := &s.types[place]
	if t.Kind == types.StringKind {
		return
	}
	s.arena.Reset()
	for _, c := range s.cut(place, rows, &s.arena) {
		if c.Size <= 0 || s.inference.Fits(t.Kind, c.Bytes()) {
			continue
		}
		if *t = s.inference.Widen(*t, c.Bytes()); t.Kind == types.StringKind {
			return
		}
	}
}

// doubted keeps a guess from taking a code for a number, or a number for a timestamp.
func doubted(kind types.Kind, value []byte) bool {
	return kind == types.TimestampKind && !csvtext.StartsWithDate(value) || types.Type{Kind: kind}.Numeric() && isCode(value)
}
