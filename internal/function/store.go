package function

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// CanUpCast reports whether a type widens to another, as views and the STRICT policy demand.
func CanUpCast(from, to types.Type) bool {
	whole := func(t types.Type) int { return t.Precision - t.Scale }
	switch {
	case from.Nested() || to.Nested():
		return partsFit(from, to, CanUpCast)
	case from.Kind == types.DecimalKind && to.Kind == types.DecimalKind:
		return whole(from) <= whole(to) && from.Scale <= to.Scale
	case from.Integral() && to.Kind == types.DecimalKind:
		return whole(DecimalFor(from)) <= whole(to)
	case from.Kind == types.DecimalKind && to.Numeric():
		return to.Integral() && from.Scale == 0 && from.Precision < DecimalFor(to).Precision
	case from.Numeric() && to.Numeric():
		return from.Kind <= to.Kind
	case isDatetime(from) && isDatetime(to):
		return from.Kind == to.Kind || to.Kind != types.DateKind
	default:
		return from.Kind == to.Kind || from.Kind == types.NullKind || to.Kind == types.StringKind ||
			from.Kind == types.TimestampKind && to.Kind == types.LongKind || from.Kind == types.LongKind && to.Kind == types.TimestampKind
	}
}

// CanAssign reports whether the SQL standard lets a value be stored in a column of another type.
func CanAssign(from, to types.Type) bool {
	if from.Nested() || to.Nested() {
		return partsFit(from, to, CanAssign)
	}
	return from.Kind == to.Kind || from.Kind == types.NullKind || to.Kind == types.StringKind ||
		from.Numeric() && to.Numeric() || isDatetime(from) && isDatetime(to)
}

func partsFit(from, to types.Type, fits func(from, to types.Type) bool) bool {
	return from.Kind == types.NullKind ||
		from.Kind == to.Kind && slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return fits(a.Type, b.Type) })
}

// BindAssignment binds the cast that stores a value in a column. It fails on
// overflow whether ANSI is on or not, unless the policy is LEGACY.
func BindAssignment(from types.Type, column types.Field, settings *conf.Settings) (*Scalar, error) {
	under := *settings
	under.ANSI = settings.Assignment != conf.LegacyAssignment
	bound, err := BindCast(from, column.Type.WithoutLengths(), false, &under)
	if err != nil || !bound.MayFail {
		return bound, err
	}
	newKernel := bound.NewKernel
	bound.Recipe = Assignment{from, column, settings}
	bound.NewKernel = func(account *memory.Account) Kernel {
		cast := newKernel(account)
		return func(call *Call) error {
			err := cast(call)
			if cause, ok := errors.AsType[*sqlerr.Error](err); ok && cause.Class.Kind == sqlerr.Arithmetic {
				return sqlerr.InsertOverflow.New("A value does not fit the column %#q. %s", column.Name, cause.Message)
			}
			return err
		}
	}
	return bound, nil
}

// BindLengths binds the padding of the CHAR values in a declared type and, if
// asked, the check of CHAR and VARCHAR lengths. The call's second argument names
// the type, so that plans tell calls apart.
func BindLengths(declared types.Type, check bool) *Scalar {
	t := declared.WithoutLengths()
	bound := &Scalar{Bound: Bound{Name: "pad_chars", Args: []types.Type{t, types.String}, Result: t}, Strict: true, MayFail: check, Recipe: Lengths{declared, check}}
	if check {
		bound.Name = "check_lengths"
	}
	bound.NewKernel = func(*memory.Account) Kernel {
		fitter := &lengthFitter{check: check}
		return func(call *Call) error {
			fitter.err = nil
			fitter.column(call.Args[0], call.Out, call.Rows, declared)
			return fitter.err
		}
	}
	return bound
}

type lengthFitter struct {
	check  bool
	padded []byte
	err    error
}

func (f *lengthFitter) column(in, out *vector.Vector, rows int, t types.Type) {
	if t.Nested() {
		out.Reset(0)
		for row := range rows {
			out.AppendValue(f.value(in.Get(row), t))
		}
		return
	}
	views := in.Values[vector.View]()
	for row := range rows {
		if in.IsNull(row) {
			continue
		}
		text := views[row].Text()
		if keep, pad := f.measure(text, t); keep == len(text) && pad == 0 {
			out.Values[vector.View]()[row] = views[row]
		} else {
			f.padded = append(f.padded[:0], text[:keep]...)
			for range pad {
				f.padded = append(f.padded, ' ')
			}
			out.SetBytes(row, f.padded)
		}
	}
}

func (f *lengthFitter) value(value vector.Value, t types.Type) vector.Value {
	if !t.HasLengths() {
		return value
	}
	switch v := value.(type) {
	case string:
		keep, pad := f.measure(v, t)
		return v[:keep] + strings.Repeat(" ", pad)
	case []vector.Value:
		for i := range v {
			v[i] = f.value(v[i], t.Fields[min(i, len(t.Fields)-1)].Type)
		}
	case []vector.Entry:
		for i, entry := range v {
			v[i] = vector.Entry{Key: f.value(entry.Key, t.Fields[0].Type), Value: f.value(entry.Value, t.Fields[1].Type)}
		}
	}
	return value
}

// measure returns how many bytes of a string to keep, and how many spaces to add. Only spaces may be cut.
func (f *lengthFitter) measure(text string, t types.Type) (keep, pad int) {
	switch excess := utf8.RuneCountInString(text) - int(t.Length); {
	case excess < 0 && t.Padded:
		return len(text), -excess
	case excess <= 0 || !f.check:
	case len(text)-len(strings.TrimRight(text, " ")) >= excess:
		return len(text) - excess, 0
	case f.err == nil:
		f.err = sqlerr.TooLong.New("The value '%.60s' is longer than %s allows.", text, t.SQL())
	}
	return len(text), 0
}
