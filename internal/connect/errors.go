package connect

import (
	"context"
	"errors"
	"path"
	"strings"
	"uuid"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// maxMessageBytes keeps an error within the 8 KiB of trailers that clients
// take: it travels twice, once with up to three bytes for each.
const maxMessageBytes = 1500

// maxDetailBytes bounds the message that a client can then ask for.
const maxDetailBytes = 16 << 10

// javaClasses are the exceptions by which clients choose their own.
var javaClasses = [...]string{
	sqlerr.Runtime:              "org.apache.spark.SparkRuntimeException",
	sqlerr.Parse:                "org.apache.spark.sql.catalyst.parser.ParseException",
	sqlerr.Analysis:             "org.apache.spark.sql.AnalysisException",
	sqlerr.Arithmetic:           "java.lang.ArithmeticException",
	sqlerr.NumberFormat:         "java.lang.NumberFormatException",
	sqlerr.DateTime:             "java.time.DateTimeException",
	sqlerr.IndexOutOfBounds:     "java.lang.ArrayIndexOutOfBoundsException",
	sqlerr.IllegalArgument:      "java.lang.IllegalArgumentException",
	sqlerr.UnsupportedOperation: "java.lang.UnsupportedOperationException",
	sqlerr.NoSuchElement:        "org.apache.spark.SparkNoSuchElementException",
}

// conflicts have exceptions of their own in Delta's client.
var conflicts = map[*sqlerr.Class]string{
	sqlerr.ConcurrentAppend: "ConcurrentAppend", sqlerr.ConcurrentDeleteRead: "ConcurrentDeleteRead", sqlerr.ConcurrentDeleteDelete: "ConcurrentDeleteDelete",
	sqlerr.ConcurrentTransaction: "ConcurrentTransaction", sqlerr.ConcurrentWrite: "ConcurrentWrite",
	sqlerr.MetadataChanged: "MetadataChanged", sqlerr.ProtocolChanged: "ProtocolChanged",
}

func javaClass(class *sqlerr.Class) string {
	if name := conflicts[class]; name != "" {
		return "io.delta.exceptions." + name + "Exception"
	}
	switch family, _, _ := strings.Cut(class.Name, "."); family {
	case "FAILED_READ_FILE", "TASK_WRITE_FAILED", "INTERNAL_ERROR", "DATA_SOURCE_NOT_FOUND", "SCALAR_SUBQUERY_TOO_MANY_ROWS", "PYTHON_WORKER_FAILED":
		return "org.apache.spark.SparkException"
	case sqlerr.PythonException.Name:
		return "org.apache.spark.api.python.PythonException"
	default:
		return javaClasses[class.Kind]
	}
}

func (s *server) interceptUnary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
	defer func() { err = s.toStatus(err, info.FullMethod) }()
	defer sqlerr.Recover(&err)
	return handle(ctx, request)
}

func (s *server) interceptStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	defer func() { err = s.toStatus(err, info.FullMethod) }()
	defer sqlerr.Recover(&err)
	return handle(service, stream)
}

// toStatus dresses an error as Spark's server does.
func (s *server) toStatus(err error, method string) error {
	classified, ok := errors.AsType[*sqlerr.Error](err)
	switch {
	case ok:
	case status.Code(err) == codes.Unimplemented:
		classified = sqlerr.Unsupported.New("The Spark Connect call %s is not supported.", path.Base(method))
	case status.Code(err) != codes.Unknown:
		return err // nil, or the transport's own
	default:
		classified = sqlerr.Internal.New("%w", err)
	}
	s.template.Refused(classified)
	class := javaClass(classified.Class)
	metadata := map[string]string{"classes": `["` + class + `"]`, "errorClass": classified.Class.Name, "sqlState": classified.Class.SQLState}
	if len(classified.Message) > maxMessageBytes {
		metadata["errorId"] = uuid.New().String()
		s.mutex.Lock()
		s.details.put(metadata["errorId"], &pb.FetchErrorDetailsResponse_Error{ErrorTypeHierarchy: []string{class}, Message: shortened(*classified, maxDetailBytes)})
		s.mutex.Unlock()
	}
	detailed, err := status.New(codes.Internal, shortened(*classified, maxMessageBytes)).WithDetails(&errdetails.ErrorInfo{
		Reason: class, Domain: "org.apache.spark", Metadata: metadata,
	})
	if err != nil {
		return err
	}
	return detailed.Err()
}

// shortened leaves out the middle of a long message: a traceback has its cause at the end.
func shortened(e sqlerr.Error, most int) string {
	if len(e.Message) > most {
		e.Message = e.Message[:most/2] + "..." + e.Message[len(e.Message)-most/2:]
	}
	if e.Class == sqlerr.PythonException {
		return validText(e.Message)
	}
	return validText(e.Error())
}

// FetchErrorDetails gives the longer form of an error's message.
func (s *server) FetchErrorDetails(_ context.Context, r *pb.FetchErrorDetailsRequest) (*pb.FetchErrorDetailsResponse, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	response := &pb.FetchErrorDetailsResponse{SessionId: r.GetSessionId()}
	if detail, ok := s.details.get(r.GetErrorId()); ok {
		response.RootErrorIdx, response.Errors = new(int32(0)), []*pb.FetchErrorDetailsResponse_Error{detail}
	}
	return response, nil
}

// validText makes text fit for a message, which must be UTF-8 where a query's strings need not.
func validText(text string) string { return strings.ToValidUTF8(text, "?") }
