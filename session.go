// Package carbide runs Spark SQL over Parquet, Delta, CSV and JSON inside a Go program.
//
// A [Session] turns SQL or a table into a [DataFrame], whose methods build a
// plan in Spark's vocabulary. Nothing runs until rows are asked for, and an
// error in a plan is reported then. The package also registers the
// database/sql driver "carbide".
package carbide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/session"
	"github.com/carbidesql/carbide/internal/sql/ast"
	"github.com/carbidesql/carbide/internal/sql/parser"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Options say what an engine may use. The zero value is ready to use.
type Options struct {
	// Memory is the bytes that all queries share, outside the Go heap. The default is half of the machine's.
	Memory int64
	// Threads is for each query. The default is GOMAXPROCS.
	Threads int
	// Settings are Spark's, such as spark.sql.session.timeZone.
	Settings map[string]string
}

// Session holds settings, temporary views and functions. It is safe for concurrent use.
type Session struct {
	inner *session.Session
	close func()
}

// Open starts an engine, and returns its first session. The catalog and the history are under CARBIDE_HOME.
func Open(options Options) (*Session, error) {
	if options.Memory < 0 || options.Threads < 0 {
		return nil, errors.New("carbide: Memory and Threads cannot be negative")
	}
	budget := cmp.Or(options.Memory, session.DefaultBudget()/8*5)
	engine := session.NewEngine(memory.NewArbiter(budget), cmp.Or(options.Threads, runtime.GOMAXPROCS(0)))
	flush, err := engine.Record(budget)
	if err != nil {
		return nil, fmt.Errorf("carbide: set CARBIDE_HOME: %w", err)
	}
	first := engine.NewSession()
	for key, value := range options.Settings {
		if err := first.Conf.Configure(key, value); err != nil {
			return nil, err
		}
	}
	return &Session{first.Fork(), flush}, nil
}

// NewSession returns a session on the same engine, which starts as a copy of this one.
func (s *Session) NewSession() *Session { return &Session{s.inner.Fork(), s.close} }

// Close frees what the session has cached, and waits until its queries are in the history.
func (s *Session) Close() error {
	s.inner.ClearCache()
	s.close()
	return nil
}

// Set changes a setting for the queries that run from now on.
func (s *Session) Set(key, value string) error { return s.inner.Conf.Set(key, value) }

// Named is the value of a :name parameter.
type Named struct {
	Name  string
	Value any
}

// SQL returns the DataFrame of a query. Any other statement runs now, and its
// DataFrame has what it reported. The arguments are the values of ? markers, or [Named].
func (s *Session) SQL(ctx context.Context, sql string, args ...any) (DataFrame, error) {
	parameters := session.Parameters{Named: map[string]ast.Expr{}}
	for _, arg := range args {
		named, isNamed := arg.(Named)
		if isNamed {
			arg = named.Value
		}
		switch value := Lit(arg); {
		case value.err != nil:
			return DataFrame{s: s, err: value.err}, value.err
		case isNamed:
			parameters.Named[named.Name] = value.expr
		default:
			parameters.Positional = append(parameters.Positional, value.expr)
		}
	}
	df := DataFrame{s: s, text: sql}
	ctx = session.NewRequest(ctx, sql)
	statement, err := s.inner.Parse(ctx, sql, parameters)
	if df.err = err; err == nil {
		df.plan, df.err = s.inner.Execute(ctx, statement, parameters)
	}
	if len(args) > 0 {
		df.plan = &ast.Parameterized{Query: df.plan, Named: parameters.Named, Positional: parameters.Positional}
	}
	return df, df.err
}

// Table returns a table or view.
func (s *Session) Table(name string) DataFrame {
	parts, err := parser.ParseName(name)
	return DataFrame{s: s, plan: &ast.Table{Name: parts}, err: err}
}

// Read returns the files at a path, with Spark's options for a format such as
// "parquet", "delta" or "csv". For an empty format, Carbide works them out.
func (s *Session) Read(format, path string, options map[string]string) DataFrame {
	return DataFrame{s: s, plan: &ast.Read{Format: format, Paths: []string{path}, Options: options}}
}

// Range returns the column id, from 0 up to end.
func (s *Session) Range(end int64) DataFrame {
	return DataFrame{s: s, plan: &ast.TableFunction{Name: "range", Args: []ast.Expr{&ast.Literal{Value: end, Type: types.Long}}}}
}

// ErrorClass returns Spark's class for an error, such as DIVIDE_BY_ZERO, and its SQLSTATE. Both are empty for other errors.
func ErrorClass(err error) (class, sqlState string) {
	if failure, ok := errors.AsType[*sqlerr.Error](err); ok {
		return failure.Class.Name, failure.Class.SQLState
	}
	return "", ""
}
