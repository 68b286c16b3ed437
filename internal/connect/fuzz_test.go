package connect

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
)

// outward matches the fields that reach files or Python.
var outward = regexp.MustCompile(`^(read|catalog|extension|common|origin|.*python.*|ml_.*)$`)

// filler makes messages of the right shape and of no sense. Its bytes make the choices, for as long as they last.
type filler struct {
	*rand.Rand
	choices []byte
}

func (f *filler) below(n int) int {
	if len(f.choices) == 0 {
		return f.IntN(n)
	}
	choice := int(f.choices[0])
	f.choices = f.choices[1:]
	return choice % n
}

func (f *filler) fill(m protoreflect.Message, depth int) {
	switch own := m.Interface().(type) {
	case *pb.Relation:
		if depth < 3 || depth < 7 && f.below(3) > 0 {
			own.RelType = sqlRelation("SELECT id a, string(id) b, array(id) c FROM range(3)").RelType
			return
		}
	case *pb.Expression:
		if depth < 2 || f.below(2) == 0 {
			own.ExprType = &pb.Expression_UnresolvedAttribute_{UnresolvedAttribute: &pb.Expression_UnresolvedAttribute{UnparsedIdentifier: "abc"[f.below(3):][:1]}}
			return
		}
	}
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if oneof := field.ContainingOneof(); oneof != nil && oneof.Fields().Get(0) != field {
			continue
		} else if oneof != nil {
			field = oneof.Fields().Get(f.below(oneof.Fields().Len()))
		}
		switch {
		case outward.MatchString(string(field.Name())) || field.IsMap() || f.below(12) == 0 || depth < 0:
		case field.IsList():
			for list := m.Mutable(field).List(); f.below(list.Len()+3) < 2; {
				list.Append(f.value(field, list.NewElement(), depth))
			}
		default:
			m.Set(field, f.value(field, m.NewField(field), depth))
		}
	}
}

func (f *filler) value(field protoreflect.FieldDescriptor, zero protoreflect.Value, depth int) protoreflect.Value {
	n := []int{0, 1, 2, 3, -1, 40, -2147483648}[f.below(7)]
	words := []string{"a", "b", "c", "", "sum", "+", "*", "concat", "explode", "a INT", "transform", "rank", "`", "a.b", "1"}
	switch zero.Interface().(type) {
	case protoreflect.Message:
		f.fill(zero.Message(), depth-1)
	case bool:
		return protoreflect.ValueOf(n > 0)
	case int32:
		return protoreflect.ValueOf(int32(n))
	case int64:
		return protoreflect.ValueOf(int64(max(n, -9)))
	case float64:
		return protoreflect.ValueOf(float64(n) / 4)
	case protoreflect.EnumNumber:
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(f.below(field.Enum().Values().Len() + 1)))
	case string:
		return protoreflect.ValueOf(words[f.below(len(words))])
	}
	return zero
}

func FuzzPlan(f *testing.F) {
	for seed := range uint64(500) {
		f.Add(seed, []byte{})
	}
	f.Chdir(f.TempDir())
	c := newCaller(f)
	f.Fuzz(func(t *testing.T, seed uint64, choices []byte) {
		root := &pb.Relation{}
		(&filler{rand.New(rand.NewPCG(seed, 0)), choices}).fill(root.ProtoReflect(), 7)
		request := &pb.ExecutePlanRequest{SessionId: c.session, Plan: &pb.Plan{OpType: &pb.Plan_Root{Root: root}}}
		if _, err := (&caller{c, t, c.session}).execute(request, all); err != nil && strings.Contains(err.Error(), "INTERNAL_ERROR") {
			t.Errorf("%.300v\n%v", err, root)
		}
	})
}
