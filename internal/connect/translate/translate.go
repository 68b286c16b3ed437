// Package translate turns Spark Connect's relations into unresolved plans.
//
// Inside the package a failure is a panic with an *sqlerr.Error, which the
// entry points turn back into an error.
package translate

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/carbidesql/carbide/internal/conf"
	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Translator translates the plan of one request.
type Translator struct {
	ctx      context.Context
	session  *session.Session
	state    *State
	settings *conf.Settings

	// references are the DataFrames that subqueries can name, by plan id.
	references map[int64]*pb.Relation
	subqueries int
	// lasting says that the plan will outlive the request.
	lasting bool
}

// New returns a translator for one request of a session.
func New(ctx context.Context, s *session.Session, state *State) *Translator {
	return &Translator{ctx: ctx, session: s, state: state, settings: s.Conf.Settings(), references: map[int64]*pb.Relation{}}
}

// Query translates and analyses a relation. Those that stand for an action,
// such as show, run now.
func (t *Translator) Query(relation *pb.Relation) (_ *session.Query, err error) {
	defer sqlerr.Recover(&err)
	return t.analyze(t.relation(relation)), nil
}

// View translates a relation that is to be a view's definition.
func (t *Translator) View(relation *pb.Relation) (_ ast.Relation, err error) {
	defer sqlerr.Recover(&err)
	t.lasting = true
	return t.detached(relation), nil
}

func (t *Translator) analyze(relation ast.Relation) *session.Query {
	return must(t.session.Analyze(t.ctx, &ast.DataFrame{ID: noPlanID, Input: relation}, session.Parameters{}))
}

// Chosen returns the name of the field that is set in a oneof, or "".
func Chosen(message proto.Message, oneof protoreflect.Name) string {
	reflected := message.ProtoReflect()
	if field := reflected.WhichOneof(reflected.Descriptor().Oneofs().ByName(oneof)); field != nil {
		return string(field.Name())
	}
	return ""
}

// Refuse returns the error that names the unsupported choice of a oneof.
func Refuse(what string, message proto.Message, oneof protoreflect.Name) *sqlerr.Error {
	name := Chosen(message, oneof)
	if name == "" {
		return invalid("a %s is missing, or of a kind newer than this server", what)
	}
	return unsupported(fmt.Sprintf("The %s `%s`", what, name))
}

func unsupported(what string) *sqlerr.Error {
	return sqlerr.Unsupported.New("%s is not supported.", what)
}

func invalid(format string, args ...any) *sqlerr.Error {
	return sqlerr.InvalidPlan.New("The plan is not valid: "+format+".", args...)
}

func must[T any](value T, err error) T {
	if err == nil {
		return value
	}
	if classified, ok := errors.AsType[*sqlerr.Error](err); ok {
		panic(classified)
	}
	panic(sqlerr.Internal.New("%w", err))
}

func each[From, To any](values []From, convert func(From) To) []To {
	result := make([]To, len(values))
	for i, value := range values {
		result[i] = convert(value)
	}
	return result
}

func valueOr[T any](optional *T, otherwise T) T {
	if optional == nil {
		return otherwise
	}
	return *optional
}
