package translate

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/carbidesql/carbide/internal/column/arrowipc"
	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/lake/local"
	"github.com/carbidesql/carbide/internal/sql/ast"
)

// fewRows are written into the plan, where the optimizer can see them. More stay in Arrow's columns.
const fewRows = 64

func (t *Translator) local(l *pb.LocalRelation) ast.Relation {
	if l.Data == nil {
		return t.localRows(l.GetSchema(), nil)
	}
	return t.localRows(l.GetSchema(), [][]byte{l.GetData()})
}

func (t *Translator) cachedLocal(cached *pb.CachedLocalRelation) ast.Relation {
	relation := &pb.LocalRelation{}
	if err := proto.Unmarshal(t.upload(cached.GetHash()), relation); err != nil {
		panic(invalid("the uploaded data is no local relation: %w", err))
	}
	return t.local(relation)
}

func (t *Translator) chunkedLocal(chunked *pb.ChunkedCachedLocalRelation) ast.Relation {
	var schema string
	if chunked.SchemaHash != nil {
		schema = string(t.upload(chunked.GetSchemaHash()))
	}
	return t.localRows(schema, each(chunked.GetDataHashes(), t.upload))
}

func (t *Translator) upload(hash string) []byte {
	data := t.state.Upload(hash)
	if data == nil {
		panic(invalid("the session has no uploaded data with the hash %s", hash))
	}
	return data
}

// localRows returns the rows of createDataFrame, cast to their stated schema if they have one.
func (t *Translator) localRows(statedSchema string, streams [][]byte) ast.Relation {
	schema, records := decodeAll(streams)
	stated := schema
	if statedSchema != "" {
		stated = parseSchema(t.settings, statedSchema)
	}
	if len(streams) == 0 {
		return &ast.Local{Schema: stated}
	}
	if len(stated) != len(schema) {
		panic(invalid("the local data has %d columns but its schema %d", len(schema), len(stated)))
	}
	fits := make([]bool, len(stated))
	for i, field := range stated {
		schema[i], fits[i] = relabel(schema[i], field)
	}
	table := local.NewTable(schema, records, streams)
	var rows ast.Relation = &ast.Source{Table: table}
	if table.Rows() <= fewRows {
		rows = &ast.Local{Schema: schema, Rows: must(table.Values(t.session.Memory()))}
	}
	if !slices.Contains(fits, false) {
		return rows
	}
	rows, items := byPlace(rows, len(stated))
	for i, field := range stated {
		items[i] = &ast.Alias{Value: castTo(items[i], field.Type), Names: []string{field.Name}, Metadata: &field.Metadata}
	}
	return project(rows, items...)
}

func decodeAll(streams [][]byte) (schema []types.Field, records []arrowipc.Record) {
	for n, stream := range streams {
		fields, more, err := arrowipc.Decode(stream)
		records = append(records, must(more, err)...)
		if n > 0 {
			merged, same := relabel(types.Field{Type: types.Struct(fields...)}, types.Field{Type: types.Struct(schema...)})
			if fields = merged.Type.Fields; !same {
				panic(invalid("the chunks of the local data differ in their types"))
			}
		}
		schema = fields
	}
	return schema, records
}

// relabel returns the stated field if the actual one's values are of its type
// already, allowing NULL wherever either does.
func relabel(actual, stated types.Field) (types.Field, bool) {
	a, s := actual.Type, stated.Type
	if a.Kind != s.Kind || a.Precision != s.Precision || a.Scale != s.Scale || len(a.Fields) != len(s.Fields) {
		return actual, false
	}
	stated.Nullable = stated.Nullable || actual.Nullable
	stated.Type.Fields = slices.Clone(s.Fields)
	for i := range s.Fields {
		var ok bool
		if stated.Type.Fields[i], ok = relabel(a.Fields[i], s.Fields[i]); !ok {
			return actual, false
		}
	}
	return stated, true
}
