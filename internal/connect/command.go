package connect

import (
	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/connect/translate"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func (o *operation) command(command *pb.Command) error {
	switch kind := command.GetCommandType().(type) {
	case *pb.Command_SqlCommand:
		return o.sql(kind.SqlCommand)
	case *pb.Command_CreateDataframeView:
		return o.createView(kind.CreateDataframeView)
	case *pb.Command_WriteOperation:
		return o.client.translator(o.ctx).Write(kind.WriteOperation)
	case *pb.Command_WriteOperationV2:
		return o.client.translator(o.ctx).WriteTo(kind.WriteOperationV2)
	case *pb.Command_RegisterFunction, *pb.Command_RegisterTableFunction:
		return o.client.translator(o.ctx).Register(command)
	case *pb.Command_CheckpointCommand:
		return o.checkpoint(kind.CheckpointCommand)
	case *pb.Command_RemoveCachedRemoteRelationCommand:
		o.client.state.DropCheckpoint(kind.RemoveCachedRemoteRelationCommand.GetRelation().GetRelationId())
		return nil
	case *pb.Command_MergeIntoTableCommand:
		return o.client.translator(o.ctx).MergeInto(kind.MergeIntoTableCommand)
	case *pb.Command_Extension:
		return o.client.translator(o.ctx).DeltaCommand(kind.Extension)
	case *pb.Command_MlCommand:
		if kind.MlCommand.GetCleanCache() != nil { // PySpark sends this as it exits, and there is nothing to clean
			return nil
		}
	}
	return translate.Refuse("command", command, "command_type")
}

// sql answers spark.sql with the relation that its DataFrame stands for: a
// query itself, or the rows of a command that has now run.
func (o *operation) sql(command *pb.SqlCommand) error {
	relation := command.GetInput()
	if relation == nil {
		//nolint:staticcheck // clients before 4.0 send these fields
		relation = &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: command.GetSql(), Args: command.GetArgs(), PosArgs: command.GetPosArgs()}}}
	}
	result, err := o.client.translator(o.ctx).SQL(relation)
	if err != nil {
		return err
	}
	if result == nil && o.fromPython {
		// Without an answer PySpark keeps its own relation, and saves the request that releases one.
		return nil
	}
	if result != nil {
		local := &pb.LocalRelation{Schema: new(types.Struct(result.Schema()...).DDL())} // Arrow does not say which fields an interval has
		relation = &pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: local}}
		err := result.Arrow(o.ctx, func(stream []byte, _ int) error {
			if local.Data != nil {
				return sqlerr.Unsupported.New("The command's result is too large to send.")
			}
			local.Data = stream
			return nil
		})
		if err != nil {
			return err
		}
	}
	return o.push(&pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_SqlCommandResult_{
		SqlCommandResult: &pb.ExecutePlanResponse_SqlCommandResult{Relation: relation},
	}})
}

func (o *operation) createView(view *pb.CreateDataFrameViewCommand) error {
	name, err := parser.ParseName(view.GetName())
	if err != nil || len(name) != 1 {
		return sqlerr.InvalidViewName.New("A temporary view needs a name of one part, not %q. Put an unusual name in backticks.", view.GetName())
	}
	definition, err := o.client.translator(o.ctx).View(view.GetInput())
	if err != nil {
		return err
	}
	statement := &ast.CreateView{Name: name, Lifetime: ast.Temporary, Query: definition, Replace: view.GetReplace(), Frame: true}
	if view.GetIsGlobal() {
		statement.Lifetime = ast.GlobalTemporary
	}
	_, err = o.client.session.Execute(o.ctx, statement, session.Parameters{})
	return err
}

// checkpoint computes the rows now, even where the client would let that wait.
func (o *operation) checkpoint(command *pb.CheckpointCommand) error {
	query, err := o.client.translator(o.ctx).Query(command.GetRelation())
	if err != nil {
		return err
	}
	table, err := query.Checkpoint(o.ctx)
	if err != nil {
		return err
	}
	return o.push(&pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_CheckpointCommandResult{
		CheckpointCommandResult: &pb.CheckpointCommandResult{Relation: &pb.CachedRemoteRelation{RelationId: o.client.state.AddCheckpoint(table)}},
	}})
}
