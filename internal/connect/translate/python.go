package translate

import (
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

var scalarModes = []function.PythonMode{function.EachRow, function.EachBatch, function.BatchIterator, function.OverGroup}

// pickled is what the messages of both kinds of Python function have.
type pickled interface {
	GetEvalType() int32
	GetCommand() []byte
	GetPythonVer() string
}

func (t *Translator) python(name string, deterministic bool, p pickled, result *pb.DataType, modes ...function.PythonMode) *function.Python {
	kind, known := function.PythonKinds[int(p.GetEvalType())]
	if !known {
		panic(sqlerr.Unsupported.New("The Python function %s is of PySpark's evaluation type %d, such as those for streaming, which is not supported.", name, p.GetEvalType()))
	}
	f := &function.Python{
		PythonKind: kind, Name: name, EvalType: int(p.GetEvalType()), Command: p.GetCommand(), Version: p.GetPythonVer(),
		Deterministic: deterministic, Owner: t.state.Owner, Folder: t.state.Folder,
	}
	if !slices.Contains(modes, kind.Mode) {
		panic(invalid("the Python function %s is one for %s, and cannot be used here", name, kind.Operator))
	}
	if f.Scalar() {
		f.Result = engineType(result)
	} else if result != nil || kind.Mode != function.TableFunction {
		f.Result = types.Struct(structFields(result)...)
	}
	return f
}

func (t *Translator) userFunction(f *pb.CommonInlineUserDefinedFunction, modes ...function.PythonMode) *function.Python {
	udf := f.GetPythonUdf()
	if udf == nil {
		panic(sqlerr.Unsupported.New("%s is a Java or Scala function, and JVM functions are not supported. Write it in Python or SQL.", f.GetFunctionName()))
	}
	return t.python(f.GetFunctionName(), f.GetDeterministic(), udf, udf.GetOutputType(), modes...)
}

func (t *Translator) userTableFunction(f *pb.CommonInlineUserDefinedTableFunction) *function.Python {
	return t.python(f.GetFunctionName(), f.GetDeterministic(), f.GetPythonUdtf(), f.GetPythonUdtf().GetReturnType(), function.TableFunction)
}

func (t *Translator) userCall(f *pb.CommonInlineUserDefinedFunction) ast.Expr {
	return &ast.Call{Name: f.GetFunctionName(), Args: t.expressions(f.GetArguments()), Distinct: f.GetIsDistinct(), Python: t.userFunction(f, scalarModes...)}
}

// Register handles spark.udf.register and spark.udtf.register.
func (t *Translator) Register(command *pb.Command) (err error) {
	defer sqlerr.Recover(&err)
	if f := command.GetRegisterFunction(); f != nil {
		t.session.RegisterPython(t.userFunction(f, scalarModes...))
	} else {
		t.session.RegisterPython(t.userTableFunction(command.GetRegisterTableFunction()))
	}
	return nil
}

// inPython translates the operations whose rows a Python function makes, and returns nil for others.
func (t *Translator) inPython(r *pb.Relation) ast.Relation {
	grouped := func(input *pb.Relation, keys []*pb.Expression) ast.Grouped {
		return ast.Grouped{Input: t.relation(input), Keys: t.expressions(keys)}
	}
	switch kind := r.GetRelType().(type) {
	case *pb.Relation_MapPartitions:
		m := kind.MapPartitions // a barrier only matters to BarrierTaskContext.get, which fails in the worker
		return &ast.MapPartitions{Input: t.relation(m.GetInput()), Function: t.userFunction(m.GetFunc(), function.MapPartition)}
	case *pb.Relation_GroupMap:
		m := kind.GroupMap
		return &ast.MapGroups{Function: t.userFunction(m.GetFunc(), function.MapGroups), Inputs: []ast.Grouped{grouped(m.GetInput(), m.GetGroupingExpressions())}}
	case *pb.Relation_CoGroupMap:
		m := kind.CoGroupMap
		return &ast.MapGroups{Function: t.userFunction(m.GetFunc(), function.MapGroups), Inputs: []ast.Grouped{
			grouped(m.GetInput(), m.GetInputGroupingExpressions()), grouped(m.GetOther(), m.GetOtherGroupingExpressions()),
		}}
	case *pb.Relation_CommonInlineUserDefinedTableFunction:
		f := kind.CommonInlineUserDefinedTableFunction
		return &ast.TableFunction{Name: f.GetFunctionName(), Args: t.expressions(f.GetArguments()), Python: t.userTableFunction(f)}
	default:
		return nil
	}
}
