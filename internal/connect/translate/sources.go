package translate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
)

func (t *Translator) read(r *pb.Relation) ast.Relation {
	read := r.GetRead()
	if read.GetIsStreaming() {
		panic(unsupported("Streaming"))
	}
	if table := read.GetNamedTable(); table != nil {
		return &ast.Table{Name: must(parser.ParseName(table.GetUnparsedIdentifier())), Options: table.GetOptions()}
	}
	source := read.GetDataSource()
	if len(source.GetPredicates()) > 0 {
		panic(unsupported("Reading through JDBC"))
	}
	files := &ast.Read{Format: cmp.Or(source.GetFormat(), "parquet"), Paths: source.GetPaths()}
	var path string
	if path, files.Options = SplitPath(source.GetOptions()); path != "" {
		files.Paths = append(slices.Clip(files.Paths), path)
	}
	if strings.EqualFold(files.Format, "iceberg") && len(files.Paths) == 1 && !strings.Contains(files.Paths[0], "/") {
		return &ast.Table{Name: must(parser.ParseName(files.Paths[0])), Options: files.Options}
	}
	if source.GetSchema() != "" {
		files.Schema = parseSchema(t.settings, source.GetSchema())
	} else if t.lasting || !strings.EqualFold(files.Format, "parquet") {
		files.Schema = t.state.schemas.of(r, func() []types.Field { return must(t.session.InferSchema(t.ctx, files)).Schema })
	}
	return files
}

// SplitPath separates the option "path" from the others.
func SplitPath(options map[string]string) (path string, others map[string]string) {
	others = maps.Clone(options)
	for key, value := range options {
		if strings.EqualFold(key, "path") {
			path = value
			delete(others, key)
		}
	}
	return path, others
}

func parseSchema(settings *conf.Settings, text string) []types.Field {
	t := must(parser.OptionsOf(settings).ParseTypeText(text))
	if t.Kind != types.StructKind {
		return []types.Field{{Name: "value", Type: t, Nullable: true}}
	}
	return t.Fields
}

// Schemas remembers what was inferred for a session's latest DataFrames over
// text files. A client sends the same DataFrame with every action on it, and
// inference reads all of the files.
type Schemas struct {
	mutex  sync.Mutex
	recent []inferred
}

type inferred struct {
	read   *pb.Relation
	schema []types.Field
}

const rememberedSchemas = 64

func (s *Schemas) of(read *pb.Relation, infer func() []types.Field) []types.Field {
	if read.GetCommon() == nil || read.GetCommon().PlanId == nil {
		return infer()
	}
	s.mutex.Lock()
	recent := s.recent
	s.mutex.Unlock()
	for _, known := range recent {
		if proto.Equal(known.read, read) {
			return known.schema
		}
	}
	schema := infer()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.recent = append([]inferred{{read, schema}}, s.recent[:min(len(s.recent), rememberedSchemas-1)]...)
	return schema
}
