package function

import (
	"slices"
	"strconv"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/csvtext"
)

func init() {
	define("from_csv", "Reads a record of CSV as the struct that a schema describes. A third argument is a map of options.", bindFromCSV,
		Example{`from_csv('1;"a;b"', 'n INT, s STRING', map('sep', ';'))`, "{1, a;b}"})
	takesType("from_csv", 1)
	define("schema_of_csv", "Returns the type of a constant record of CSV. A second argument is a map of options.", bindSchemaOf(inferCSV),
		Example{"schema_of_csv('1,abc')", "STRUCT<_c0: INT, _c1: STRING>"})
	define("to_csv", "Returns a struct as a record of CSV. A second argument is a map of options.", bindToCSV,
		Example{"to_csv(named_struct('a', 1, 'b', 'x,y', 'c', NULL, 'd', ''))", `1,"x,y",,""`})
}

func inferCSV(r *runner, given text.Options, example []byte) (types.Type, error) {
	options, err := csvtext.NewOptions(given, true)
	if err != nil {
		return types.Null, err
	}
	inference := csvtext.Inference{Options: options, Zone: options.Times.NewZone(r.settings.TimeZone)}
	var fields []types.Field
	for i, cell := range options.AppendCells(nil, example, r.Out.Arena()) {
		fields = append(fields, types.Field{Name: "_c" + strconv.Itoa(i), Type: types.String})
		if cell.Size > 0 {
			fields[i].Type = inference.Widen(types.Null, cell.Bytes())
		}
	}
	return types.Struct(fields...), nil
}

func bindFromCSV(r *Request) (*Scalar, error) {
	p, err := r.recordParser()
	if err != nil {
		return nil, err
	}
	if p.schema.Kind != types.StructKind {
		return nil, sqlerr.SchemaNotStruct.New("The schema of `from_csv` must be a struct, not %s.", p.schema.SQL())
	}
	for _, field := range p.schema.Fields {
		if field.Type.Nested() {
			return nil, sqlerr.UnreadableType.New("The field `%s` is %s, which cannot be read from CSV.", field.Name, field.Type.SQL())
		}
	}
	options, err := csvtext.NewOptions(p.options, true)
	if err != nil {
		return nil, err
	}
	return p.bind(r, func(r *runner) { p.readCSV(r, options) })
}

func (p *recordParser) readCSV(r *runner, options *csvtext.Options) {
	columns := r.Out.Children()
	if p.corrupt >= 0 {
		columns = slices.Delete(slices.Clone(columns), p.corrupt, p.corrupt+1)
	}
	cells, malformed, fields := r.spare[csvtext.Cell](0, len(columns)*r.Rows), r.flags(), r.state[[]csvtext.Cell]()
	vector.Fill(cells, csvtext.Null)
	clear(malformed)
	r.eachRow(func(r *runner, row int) {
		line := bytesOf(r.stringAt(0, row))
		if *fields = (*fields)[:0]; len(line) > 0 && (line[0] != options.Comment || line[0] == csvtext.None) {
			*fields = options.AppendCells(*fields, line, r.Out.Arena())
		}
		malformed[row] = len(*fields) != len(columns)
		for i, cell := range (*fields)[:min(len(*fields), len(columns))] {
			cells[i*r.Rows+row] = cell
		}
	})
	zone := r.zone
	if options.Times.Location != nil {
		zone = options.Times.NewZone(nil)
	}
	for i, column := range columns {
		options.Convert(cells[i*r.Rows:][:r.Rows], column, zone, func(row int) { malformed[row] = true })
	}
	p.finish(r, malformed)
}

func bindToCSV(r *Request) (*Scalar, error) {
	if err := r.CheckCount(1, 2); err != nil {
		return nil, err
	}
	given, err := r.options(1)
	if err != nil {
		return nil, err
	}
	if t := r.Args[0].Type; t.Kind != types.StructKind && t.Kind != types.NullKind || t.Holds(types.VariantKind) {
		return nil, sqlerr.UnsupportedInputType.New("`to_csv` takes a struct without variants, not %s.", t.SQL())
	}
	options, err := csvtext.NewOptions(given, false)
	if err != nil {
		return nil, err
	}
	return returns(types.String, AnyParam, AnyParam).optional(nil).orNull().batch(func(r *runner) {
		writer := r.state[*csvtext.Writer]()
		if *writer == nil {
			*writer = options.NewWriter(r.settings.TimeZone)
			(*writer).Binary = r.settings.BinaryStyle
		}
		(*writer).Load(r.Args[0].Children())
		r.produce(func(row int) string {
			if line := (*writer).AppendRow(r.scratch(), row); len(line) > 0 {
				return r.built(line)
			}
			return r.null[string]()
		})
	})(r)
}
