package connect

import (
	"context"
	"errors"
	"path"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// maxMessageBytes keeps an error within the 8 KiB of trailers that clients
// take: it travels twice, once with up to three bytes for each.
const maxMessageBytes = 1500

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

func javaClass(class *sqlerr.Class) string {
	switch family, _, _ := strings.Cut(class.Name, "."); family {
	case "FAILED_READ_FILE", "TASK_WRITE_FAILED", "INTERNAL_ERROR", "DATA_SOURCE_NOT_FOUND", "SCALAR_SUBQUERY_TOO_MANY_ROWS":
		return "org.apache.spark.SparkException"
	default:
		return javaClasses[class.Kind]
	}
}

func interceptUnary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (_ any, err error) {
	defer func() { err = toStatus(err, info.FullMethod) }()
	defer sqlerr.Recover(&err)
	return handle(ctx, request)
}

func interceptStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	defer func() { err = toStatus(err, info.FullMethod) }()
	defer sqlerr.Recover(&err)
	return handle(service, stream)
}

// toStatus dresses an error as Spark's server does.
func toStatus(err error, method string) error {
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
	shortened := *classified
	if len(shortened.Message) > maxMessageBytes {
		shortened.Message = shortened.Message[:maxMessageBytes] + "..."
	}
	class := javaClass(classified.Class)
	detailed, err := status.New(codes.Internal, validText(shortened.Error())).WithDetails(&errdetails.ErrorInfo{
		Reason: class,
		Domain: "org.apache.spark",
		Metadata: map[string]string{
			"classes": `["` + class + `"]`, "errorClass": classified.Class.Name, "sqlState": classified.Class.SQLState,
		},
	})
	if err != nil {
		return err
	}
	return detailed.Err()
}

// validText makes text fit for a message, which must be UTF-8 where a query's strings need not.
func validText(text string) string { return strings.ToValidUTF8(text, "?") }
