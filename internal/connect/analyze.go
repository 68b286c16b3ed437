package connect

import (
	"context"

	"github.com/carbidesql/carbide/internal/column/types"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/connect/translate"
	"github.com/carbidesql/carbide/internal/function"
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
	case *pb.AnalyzePlanRequest_Schema_:
		query, err := c.query(ctx, question.Schema.GetPlan())
		if err != nil {
			return nil, err
		}
		response.Result = &pb.AnalyzePlanResponse_Schema_{Schema: &pb.AnalyzePlanResponse_Schema{
			Schema: translate.DataType(types.Struct(query.Schema()...)),
		}}
	case *pb.AnalyzePlanRequest_TreeString_:
		query, err := c.query(ctx, question.TreeString.GetPlan())
		if err != nil {
			return nil, err
		}
		response.Result = &pb.AnalyzePlanResponse_TreeString_{TreeString: &pb.AnalyzePlanResponse_TreeString{
			TreeString: render.SchemaTree(query.Schema(), int(question.TreeString.GetLevel())),
		}}
	case *pb.AnalyzePlanRequest_Explain_:
		query, err := c.query(ctx, question.Explain.GetPlan())
		if err != nil {
			return nil, err
		}
		text, err := query.Explain(ctx, explainModes[question.Explain.GetExplainMode()])
		if err != nil {
			return nil, err
		}
		response.Result = &pb.AnalyzePlanResponse_Explain_{Explain: &pb.AnalyzePlanResponse_Explain{ExplainString: validText(text)}}
	case *pb.AnalyzePlanRequest_IsStreaming_:
		if _, err := c.query(ctx, question.IsStreaming.GetPlan()); err != nil {
			return nil, err
		}
		response.Result = &pb.AnalyzePlanResponse_IsStreaming_{IsStreaming: &pb.AnalyzePlanResponse_IsStreaming{}}
	case *pb.AnalyzePlanRequest_SparkVersion_:
		response.Result = &pb.AnalyzePlanResponse_SparkVersion_{SparkVersion: &pb.AnalyzePlanResponse_SparkVersion{Version: sparkVersion}}
	case *pb.AnalyzePlanRequest_DdlParse:
		t, err := parser.ParseTypeText(question.DdlParse.GetDdlString())
		if err != nil {
			return nil, err
		}
		response.Result = &pb.AnalyzePlanResponse_DdlParse{DdlParse: &pb.AnalyzePlanResponse_DDLParse{Parsed: translate.DataType(t)}}
	default:
		return nil, translate.Refuse("request", r, "analyze")
	}
	return response, nil
}
