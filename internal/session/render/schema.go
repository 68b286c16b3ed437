package render

import (
	"fmt"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
)

// SchemaTree spells a schema as printSchema does, down to a level of nesting.
// A level below one stands for all.
func SchemaTree(schema []types.Field, level int) string {
	var b strings.Builder
	b.WriteString("root\n")
	if level < 1 {
		level = -1
	}
	writeBranches(&b, types.Struct(schema...), " |", level)
	return b.String()
}

func writeBranches(b *strings.Builder, t types.Type, prefix string, levels int) {
	if levels == 0 || t.Kind == types.VariantKind {
		return
	}
	for i, field := range t.Fields {
		fmt.Fprintf(b, "%s-- %s: %s", prefix, controlEscapes.Replace(field.Name), typeName(field.Type))
		switch {
		case t.Kind == types.StructKind:
			fmt.Fprintf(b, " (nullable = %t)", field.Nullable)
		case t.Kind == types.ArrayKind:
			fmt.Fprintf(b, " (containsNull = %t)", field.Nullable)
		case i == 1:
			fmt.Fprintf(b, " (valueContainsNull = %t)", field.Nullable)
		}
		b.WriteByte('\n')
		writeBranches(b, field.Type, prefix+"    |", levels-1)
	}
}

var treeNames = map[types.Kind]string{
	types.ByteKind: "byte", types.ShortKind: "short", types.IntKind: "integer", types.LongKind: "long",
	types.ArrayKind: "array", types.MapKind: "map", types.StructKind: "struct",
}

func typeName(t types.Type) string {
	if name, ok := treeNames[t.Kind]; ok {
		return name
	}
	return t.String()
}
