package csv

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/lines"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

// maxColumns is Spark's limit too.
const maxColumns = 20480

func (f *format) Infer(ctx context.Context, all []*files.File, settings *conf.Settings) ([]types.Field, error) {
	all, sample, err := firstSample(ctx, all)
	if err != nil || sample == nil {
		return []types.Field{}, err
	}
	first, _ := f.split(lines.AppendRepaired(nil, sample[0]))
	if len(first) > maxColumns {
		return nil, sqlerr.Unsupported.New("%s has %d columns, and the limit is %d.", all[0].Path, len(first), maxColumns)
	}
	schema := f.nameColumns(first, settings)
	if !f.inferTypes && !f.guess {
		return schema, nil
	}
	surveyors, err := f.Survey(ctx, all, func(account *memory.Account) *surveyor {
		return newSurveyor(account, f, sample[0], len(schema), settings)
	})
	if err != nil || !f.inferTypes {
		return schema, err
	}
	for i := range schema {
		t := types.Null
		for _, s := range surveyors {
			t = widen(t, s.types[i])
		}
		if t.Kind != types.NullKind {
			schema[i].Type = t
		}
	}
	return schema, nil
}

// firstSample returns the files from the first on that is not blank, and its first lines.
func firstSample(ctx context.Context, all []*files.File) ([]*files.File, [][]byte, error) {
	for ; len(all) > 0; all = all[1:] {
		if head, err := lines.Head(ctx, all[0]); err != nil || head != nil {
			return all, sampleLines(head), err
		}
	}
	return nil, nil, nil
}

// sampleLines returns the lines of a chunk that are not blank.
func sampleLines(head []byte) (sample [][]byte) {
	for len(head) > 0 {
		end := bytes.IndexAny(head, "\r\n")
		if !lines.Blank(head[:end]) {
			sample = append(sample, head[:end])
		}
		head = head[end+1:]
	}
	return sample
}

// nameColumns returns string columns. One without a name is called after its
// place, and those that share a name get their places added.
func (f *format) nameColumns(first []string, settings *conf.Settings) []types.Field {
	key, uses := strings.ToLower, map[string]int{}
	if settings.CaseSensitive {
		key = strings.Clone
	}
	for i := range first {
		if f.guess {
			first[i] = strings.TrimSpace(first[i])
		}
		uses[key(first[i])]++
	}
	schema := make([]types.Field, len(first))
	for i, name := range first {
		switch {
		case !f.header || name == "" || name == f.nullValue:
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
	file       *files.File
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
	if s.ragged = lines.Malformed; f.header {
		s.headerLine = lines.AppendRepaired(nil, firstLine)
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
		if c.size <= 0 || s.fits(t.Kind, c.bytes()) {
			continue
		}
		if *t = widen(*t, s.typeOf(c.bytes(), t.Kind)); t.Kind == types.StringKind {
			return
		}
	}
}

// candidates are the kinds that Spark tries, from a column's present one on.
var candidates = []types.Kind{
	types.IntKind, types.LongKind, types.DecimalKind, types.DoubleKind, types.DateKind, types.TimestampKind, types.BooleanKind,
}

func (s *surveyor) typeOf(value []byte, soFar types.Kind) types.Type {
	for _, kind := range candidates[max(slices.Index(candidates, soFar), 0):] {
		if s.fits(kind, value) {
			return types.Type{Kind: kind}
		}
		if kind == types.DecimalKind && (!s.guess || !isCode(value)) {
			if digits := wholeDigits(value); digits > 0 {
				return types.Decimal(digits, 0)
			}
		}
	}
	return types.String
}

// fits reports whether a value is of a kind that has no parameters.
func (s *surveyor) fits(kind types.Kind, value []byte) (ok bool) {
	switch kind {
	case types.IntKind:
		_, ok = lines.ParseInt[int32](value)
	case types.LongKind:
		_, ok = lines.ParseInt[int64](value)
	case types.DoubleKind:
		_, ok = lines.ParseDouble(value)
	case types.DateKind:
		_, ok = text.ParseDate(value)
		return ok && len(value) == len("2000-01-01") && startsWithDate(value)
	case types.TimestampKind:
		_, ok = text.ParseTimestamp(value, s.zone)
		return ok && (!s.guess || startsWithDate(value))
	case types.BooleanKind:
		_, ok = lines.ParseBool(value)
		return ok
	default:
	}
	return ok && (!s.guess || !isCode(value))
}

func startsWithDate(value []byte) bool {
	return len(value) >= len("2000-01-01") && value[4] == '-' && value[7] == '-' && value[9] > ' ' && value[9] != 'T'
}

// wholeDigits counts the digits of a whole number that fits a decimal, and is otherwise zero.
func wholeDigits(value []byte) int {
	digits := bytes.TrimSuffix(value, []byte{'.'})
	if len(digits) > 0 && (digits[0] == '-' || digits[0] == '+') {
		digits = digits[1:]
	}
	count := max(len(bytes.TrimLeft(digits, "0")), 1)
	if len(digits) == 0 || count > decimal.MaxPrecision || len(bytes.TrimLeft(digits, "0123456789")) > 0 {
		return 0
	}
	return count
}

func widen(a, b types.Type) types.Type {
	if a.Kind == types.DateKind && b.Kind == types.TimestampKind || a.Kind == types.TimestampKind && b.Kind == types.DateKind {
		return types.Timestamp
	}
	return lines.Widen(a, b)
}
