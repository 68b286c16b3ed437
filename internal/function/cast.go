package function

import (
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// BindCast binds CAST, or TRY_CAST, from one type to another.
func BindCast(from, to types.Type, try bool, settings *conf.Settings) (*Scalar, error) {
	if to.Kind == types.TimeKind && from.Kind != types.TimeKind && from.Kind != types.NullKind {
		return nil, errTimeType
	}
	c := caster{from, to, settings, try || settings.ANSI, try}
	if bound := c.bind(); bound != nil {
		bound.Interpreted, bound.Recipe = !settings.WholeStage, Conversion{from, to, try, settings}
		return bound, nil
	}
	legacy := caster{from: from, to: to, settings: settings}
	switch {
	case c.ansi && from.Numeric() && to.Kind == types.DateKind:
		return nil, sqlerr.CastNeedsFunction.New("%s cannot be cast to DATE. Use `date_from_unix_date`.", from.SQL())
	case c.ansi && from.Kind == types.DateKind && to.Numeric():
		return nil, sqlerr.CastNeedsFunction.New("DATE cannot be cast to %s. Use `unix_date`.", to.SQL())
	case !try && legacy.bind() != nil:
		return nil, sqlerr.CastNeedsANSIOff.New("%s can be cast to %s only with spark.sql.ansi.enabled set to false.", from.SQL(), to.SQL())
	}
	return nil, sqlerr.CastNotAllowed.New("%s cannot be cast to %s.", from.SQL(), to.SQL())
}

// caster picks the conversion for one cast.
type caster struct {
	from, to types.Type
	settings *conf.Settings
	ansi     bool // ANSI's rules apply, as they do to TRY_CAST in either mode
	try      bool
}

// conversion is the body of a cast, and what may go wrong in it. The zero
// value means that there is no such cast.
type conversion struct {
	run     func(*runner)
	rejects bool // it may call reject
	fails   bool // it may call fail, unless this is TRY_CAST
	nulls   bool
}

func total[A, R any](f func(*runner, A) R) conversion {
	return conversion{run: func(r *runner) { r.unary(f) }}
}

func partial[A, R any](f func(*runner, A) R) conversion {
	return conversion{run: func(r *runner) { r.unary(f) }, rejects: true}
}

var (
	sameValues = conversion{run: func(r *runner) { r.Out.Refer(r.Args[0]) }}
	alwaysNull = conversion{run: func(r *runner) { r.Out.SetAllNull() }, nulls: true}
)

func (c caster) bind() *Scalar {
	how := c.conversion()
	if how.run == nil {
		return nil
	}
	s := signature{result: c.to, nullable: how.nulls || how.fails && c.try, ansi: how.rejects, fails: how.fails && !c.try, lenient: c.try}
	bound := s.scalar(c.settings, how.run)
	bound.Name, bound.Args = Cast, []types.Type{c.from}
	if c.try {
		bound.Name = TryCast
	}
	return bound
}

func (c caster) conversion() conversion {
	switch from, to := c.from, c.to; {
	case from.Equal(to), from.Layout() == types.ViewLayout && to.Layout() == types.ViewLayout:
		return sameValues
	case from.Kind == types.NullKind:
		return alwaysNull
	case from.Kind == types.VariantKind || to.Kind == types.VariantKind:
		return c.variant()
	case to.Kind == types.StringKind:
		return c.toString()
	case from.Kind == types.StringKind:
		return c.fromString()
	case from.Nested() && from.Kind == to.Kind:
		return c.nested()
	case from.Kind == types.TimeKind:
		return c.fromTime()
	case isANSIInterval(from) || isANSIInterval(to):
		return c.interval()
	case isDatetime(from) || isDatetime(to):
		return c.datetime()
	case (from.Numeric() || from.Kind == types.BooleanKind) && (to.Numeric() || to.Kind == types.BooleanKind):
		return c.numeric()
	case from.Integral() && to.Kind == types.BinaryKind && !c.ansi:
		return total(bigEndianBytes)
	}
	return conversion{}
}

// invalid rejects the current row of a cast for being malformed.
func (r *runner) invalid[R any](class *sqlerr.Class) R {
	if r.lenient {
		return r.null[R]()
	}
	return r.fail[R](class, "The %s value %s is not a valid %s. Use `try_cast` to get NULL instead.",
		r.Args[0].Type.SQL(), r.shown(0), r.Out.Type.SQL())
}

// tooLarge rejects the current row of a cast for not fitting the result.
func (r *runner) tooLarge[R any](class *sqlerr.Class) R {
	if r.lenient {
		return r.null[R]()
	}
	return r.fail[R](class, "The %s value %s does not fit %s. Use `try_cast` to get NULL instead.",
		r.Args[0].Type.SQL(), r.shown(0), r.Out.Type.SQL())
}

// failing makes a conversion's rejections errors even with ANSI off.
func (c caster) failing(how conversion) conversion {
	return conversion{fails: true, run: func(r *runner) {
		r.lenient = c.try
		how.run(r)
	}}
}

// nested casts the children. It looks only at those that belong to a row, since
// any other could fail.
func (c caster) nested() conversion {
	if len(c.from.Fields) != len(c.to.Fields) {
		return conversion{}
	}
	var how conversion
	parts := make([]*Scalar, len(c.from.Fields))
	for i := range parts {
		part := c
		part.from, part.to = c.from.Fields[i].Type, c.to.Fields[i].Type
		if parts[i] = part.bind(); parts[i] == nil {
			return conversion{}
		}
		if isKey := c.from.Kind == types.MapKind && i == 0; isKey && parts[i].Nullable && part.from.Kind != types.NullKind {
			return conversion{}
		}
		how.fails = how.fails || parts[i].MayFail
	}
	how.run = func(r *runner) {
		state := r.state[nestedCast]()
		if state.kernels == nil {
			state.prepare(r.account, parts)
		}
		r.err = state.run(r)
	}
	return how
}

type nestedCast struct {
	kernels []Kernel
	inputs  []*vector.Vector
	rows    []uint32
}

func (n *nestedCast) prepare(account *memory.Account, parts []*Scalar) {
	for _, part := range parts {
		n.kernels = append(n.kernels, part.NewKernel(account))
		n.inputs = append(n.inputs, vector.New(account, part.Args[0]))
	}
}

func (n *nestedCast) run(r *runner) error {
	in := r.Args[0]
	n.rows = n.rows[:0]
	for row := range r.Rows {
		span := vector.Span{Offset: uint32(row), Len: 1}
		if in.Layout == types.SpanLayout {
			if span = in.Values[vector.Span]()[row]; in.IsNull(row) {
				span = vector.Span{}
			}
			r.Out.Values[vector.Span]()[row] = vector.Span{Offset: uint32(len(n.rows)), Len: span.Len}
		}
		n.rows = appendSpan(r.account, n.rows, span)
	}
	for i, kernel := range n.kernels {
		input, output := n.inputs[i], r.Out.Children()[i]
		input.Gather(in.Children()[i], n.rows)
		if in.Layout == types.StructLayout {
			addNulls(input, in.Nulls())
		}
		output.Reset(len(n.rows))
		addNulls(output, input.Nulls())
		if err := kernel(&Call{Args: n.inputs[i : i+1], Rows: len(n.rows), Out: output}); err != nil {
			return err
		}
	}
	return nil
}

// appendSpan adds the rows of a span to a list that lies in the account.
func appendSpan(account *memory.Account, rows []uint32, span vector.Span) []uint32 {
	start := len(rows)
	rows = account.Resize(rows, start+int(span.Len))
	for e := range span.Len {
		rows[start+int(e)] = span.Offset + e
	}
	return rows
}

// addNulls makes the flagged rows NULL in a vector that owns its flags.
func addNulls(v *vector.Vector, nulls []bool) {
	if nulls == nil {
		return
	}
	own := v.MutableNulls()
	for row, null := range nulls {
		own[row] = own[row] || null
	}
}

func init() {
	for name, to := range map[string]types.Type{
		"boolean": types.Boolean, "tinyint": types.Byte, "smallint": types.Short, "int": types.Int, "bigint": types.Long,
		"float": types.Float, "double": types.Double, "decimal": types.Decimal(10, 0), "string": types.String,
		"binary": types.Binary, "date": types.Date, "timestamp": types.Timestamp,
	} {
		define(name, "Casts a value to "+to.SQL()+".", func(r *Request) (*Scalar, error) {
			if err := r.CheckCount(1, 1); err != nil {
				return nil, err
			}
			return BindCast(r.Args[0].Type, to, false, r.Settings)
		}, Example{"typeof(" + name + "(NULL))", to.String()})
	}
}
