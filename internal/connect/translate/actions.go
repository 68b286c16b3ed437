package translate

import (
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/session/render"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The relations in this file are calls, which run now and whose value comes back as rows.

func answer(name string, t types.Type, value vector.Value) ast.Relation {
	return &ast.Local{Schema: []types.Field{{Name: name, Type: t}}, Rows: [][]vector.Value{{value}}}
}

// action returns nil for a relation that is none.
func (t *Translator) action(r *pb.Relation) ast.Relation {
	switch kind := r.GetRelType().(type) {
	case *pb.Relation_ShowString:
		table := t.table(kind.ShowString)
		table.Vertical = kind.ShowString.GetVertical()
		return answer("show_string", types.String, table.String())
	case *pb.Relation_HtmlString:
		return answer("html_string", types.String, t.table(kind.HtmlString).HTML())
	case *pb.Relation_Tail:
		return t.tail(kind.Tail)
	default:
		return nil
	}
}

type shown interface {
	GetInput() *pb.Relation
	GetNumRows() int32
	GetTruncate() int32
}

func (t *Translator) table(show shown) render.Table {
	table := must(t.analyze(t.relation(show.GetInput())).Table(t.ctx, max(0, int(show.GetNumRows()))))
	table.Truncate = int(show.GetTruncate())
	return table
}

func (t *Translator) tail(tail *pb.Tail) ast.Relation {
	query, wanted := t.analyze(t.relation(tail.GetInput())), int(tail.GetLimit())
	if wanted < 0 {
		panic(sqlerr.LimitNegative.New("tail cannot take %d rows, which is negative.", wanted))
	}
	var rows [][]vector.Value
	must(query.Run(t.ctx, func(batch *vector.Batch) error {
		for row := max(batch.Len-wanted, 0); row < batch.Len; row++ {
			rows = append(rows, batch.Row(row))
		}
		rows = rows[max(len(rows)-wanted, 0):]
		return nil
	}))
	return &ast.Local{Schema: query.Schema(), Rows: rows}
}
