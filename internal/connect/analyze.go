package connect

import (
	"cmp"
	"context"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/connect/translate"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/session/render"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
)

// sparkVersion is the release whose answers Carbide gives.
const sparkVersion = function.SparkVersion

var explainModes = map[pb.AnalyzePlanRequest_Explain_ExplainMode]ast.ExplainMode{
	pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_SIMPLE:    ast.ExplainSimple,
	pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_EXTENDED:  ast.ExplainExtended,
	pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_FORMATTED: ast.ExplainFormatted,
	pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_COST:      ast.ExplainCost,
	pb.AnalyzePlanRequest_Explain_EXPLAIN_MODE_CODEGEN:   ast.ExplainCodegen,
}

// AnalyzePlan answers questions about a plan without running it.
func (s *server) AnalyzePlan(ctx context.Context, r *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	c, err := s.client(r)
	if err != nil {
		return nil, err
	}
	response := &pb.AnalyzePlanResponse{SessionId: c.id, ServerSideSessionId: c.serverSideID}
	switch question := r.GetAnalyze().(type) {
	case *pb.AnalyzePlanRequest_SparkVersion_:
		response.Result = &pb.AnalyzePlanResponse_SparkVersion_{SparkVersion: &pb.AnalyzePlanResponse_SparkVersion{Version: sparkVersion}}
		return response, nil
	case *pb.AnalyzePlanRequest_DdlParse:
		t, err := parser.OptionsOf(c.session.Conf.Settings()).ParseTypeText(question.DdlParse.GetDdlString())
		response.Result = &pb.AnalyzePlanResponse_DdlParse{DdlParse: &pb.AnalyzePlanResponse_DDLParse{Parsed: translate.DataType(t)}}
		return response, err
	case *pb.AnalyzePlanRequest_JsonToDdl:
		t, err := parser.OptionsOf(c.session.Conf.Settings()).ParseTypeText(question.JsonToDdl.GetJsonString())
		columns := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			columns[i] = field.DDL()
		}
		response.Result = &pb.AnalyzePlanResponse_JsonToDdl{JsonToDdl: &pb.AnalyzePlanResponse_JsonToDDL{DdlString: strings.Join(columns, ",")}}
		return response, err
	}
	subject := subjectOf(r)
	if subject == nil {
		return nil, translate.Refuse("request", r, "analyze")
	}
	query, err := c.translator(ctx).Query(subject)
	if err != nil {
		return nil, err
	}
	return response, c.answer(ctx, r, query, response)
}

// subjectOf returns the DataFrame that a question is about, or nil.
func subjectOf(r *pb.AnalyzePlanRequest) *pb.Relation {
	plan := cmp.Or(r.GetSchema().GetPlan(), r.GetTreeString().GetPlan(), r.GetExplain().GetPlan(), r.GetIsStreaming().GetPlan(),
		r.GetIsLocal().GetPlan(), r.GetInputFiles().GetPlan(), r.GetSameSemantics().GetTargetPlan(), r.GetSemanticHash().GetPlan())
	return cmp.Or(plan.GetRoot(), r.GetPersist().GetRelation(), r.GetUnpersist().GetRelation(), r.GetGetStorageLevel().GetRelation())
}

func (c *client) answer(ctx context.Context, r *pb.AnalyzePlanRequest, query *session.Query, response *pb.AnalyzePlanResponse) (err error) {
	switch question := r.GetAnalyze().(type) {
	case *pb.AnalyzePlanRequest_Schema_:
		response.Result = &pb.AnalyzePlanResponse_Schema_{Schema: &pb.AnalyzePlanResponse_Schema{Schema: translate.DataType(types.Struct(query.Schema()...))}}
	case *pb.AnalyzePlanRequest_TreeString_:
		tree := render.SchemaTree(query.Schema(), int(question.TreeString.GetLevel()))
		response.Result = &pb.AnalyzePlanResponse_TreeString_{TreeString: &pb.AnalyzePlanResponse_TreeString{TreeString: tree}}
	case *pb.AnalyzePlanRequest_Explain_:
		var text string
		text, err = query.Explain(ctx, explainModes[question.Explain.GetExplainMode()])
		response.Result = &pb.AnalyzePlanResponse_Explain_{Explain: &pb.AnalyzePlanResponse_Explain{ExplainString: validText(text)}}
	case *pb.AnalyzePlanRequest_IsStreaming_:
		response.Result = &pb.AnalyzePlanResponse_IsStreaming_{IsStreaming: &pb.AnalyzePlanResponse_IsStreaming{}}
	case *pb.AnalyzePlanRequest_IsLocal_:
		response.Result = &pb.AnalyzePlanResponse_IsLocal_{IsLocal: &pb.AnalyzePlanResponse_IsLocal{IsLocal: subjectOf(r).GetLocalRelation() != nil}}
	case *pb.AnalyzePlanRequest_InputFiles_:
		var files []string
		files, err = query.InputFiles()
		response.Result = &pb.AnalyzePlanResponse_InputFiles_{InputFiles: &pb.AnalyzePlanResponse_InputFiles{Files: files}}
	case *pb.AnalyzePlanRequest_SameSemantics_:
		other, err := c.query(ctx, question.SameSemantics.GetOtherPlan())
		if err != nil {
			return err
		}
		same, err := query.SameSemantics(other)
		response.Result = &pb.AnalyzePlanResponse_SameSemantics_{SameSemantics: &pb.AnalyzePlanResponse_SameSemantics{Result: same}}
		return err
	case *pb.AnalyzePlanRequest_SemanticHash_:
		var hash int32
		hash, err = query.SemanticHash()
		response.Result = &pb.AnalyzePlanResponse_SemanticHash_{SemanticHash: &pb.AnalyzePlanResponse_SemanticHash{Result: hash}}
	case *pb.AnalyzePlanRequest_Persist_:
		err = c.session.Cache(ctx, query, translate.StorageLevel(question.Persist.GetStorageLevel()), false)
		response.Result = &pb.AnalyzePlanResponse_Persist_{Persist: &pb.AnalyzePlanResponse_Persist{}}
	case *pb.AnalyzePlanRequest_Unpersist_:
		err = c.session.Uncache(query)
		response.Result = &pb.AnalyzePlanResponse_Unpersist_{Unpersist: &pb.AnalyzePlanResponse_Unpersist{}}
	case *pb.AnalyzePlanRequest_GetStorageLevel_:
		var level session.StorageLevel
		level, _, err = c.session.IsCached(query)
		response.Result = &pb.AnalyzePlanResponse_GetStorageLevel_{GetStorageLevel: &pb.AnalyzePlanResponse_GetStorageLevel{StorageLevel: &pb.StorageLevel{
			UseDisk: level.Disk, UseMemory: level.Memory, UseOffHeap: level.OffHeap, Deserialized: level.Deserialized, Replication: int32(max(level.Replication, 1)),
		}}}
	}
	return err
}
