package translate

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
)

// The relations in this file are calls whose one value comes back as a row.

func answer(name string, t types.Type, value vector.Value) *frame {
	return &frame{relation: &ast.Local{Schema: []types.Field{{Name: name, Type: t}}, Rows: [][]vector.Value{{value}}}}
}

func (t *Translator) show(show *pb.ShowString) *frame {
	query := t.analyze(t.relation(show.GetInput()).relation)
	table := must(query.Table(t.ctx, max(0, int(show.GetNumRows()))))
	table.Truncate, table.Vertical = int(show.GetTruncate()), show.GetVertical()
	return answer("show_string", types.String, table.String())
}

func (t *Translator) catalog(c *pb.Catalog) *frame {
	switch call := c.GetCatType().(type) {
	case *pb.Catalog_DropTempView:
		return answer("value", types.Boolean, t.session.DropView(call.DropTempView.GetViewName()))
	case *pb.Catalog_TableExists:
		name := must(parser.ParseName(call.TableExists.GetTableName()))
		return answer("value", types.Boolean, call.TableExists.DbName == nil && len(name) == 1 && t.session.HasView(name[0]))
	default:
		panic(Refuse("catalog operation", c, "cat_type"))
	}
}
