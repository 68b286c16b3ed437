package carbide

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
)

func init() { sql.Register("carbide", sqlDriver{}) }

// sqlDriver's data source name is empty, or settings in the form of a URL's query.
type sqlDriver struct{}

func (d sqlDriver) Open(name string) (driver.Conn, error) {
	connector, err := d.OpenConnector(name)
	if err != nil {
		return nil, err
	}
	return connector.Connect(context.Background())
}

func (sqlDriver) OpenConnector(name string) (driver.Connector, error) {
	given, err := url.ParseQuery(name)
	if err != nil {
		return nil, fmt.Errorf("carbide: the data source name must be empty or KEY=VALUE&...: %w", err)
	}
	settings := map[string]string{}
	for key := range given {
		if settings[key] = given.Get(key); settings[key] == "" {
			return nil, fmt.Errorf("carbide: the data source name must be empty or KEY=VALUE&..., and %q has no value", key)
		}
	}
	s, err := Open(Options{Settings: settings})
	return owner{connector{s}}, err
}

// DB returns the session for use through database/sql. All connections share its settings and views.
func (s *Session) DB() *sql.DB { return sql.OpenDB(connector{s}) }

type connector struct{ s *Session }

func (c connector) Connect(context.Context) (driver.Conn, error) { return connection(c), nil }
func (connector) Driver() driver.Driver                          { return sqlDriver{} }

// owner is the connector of a session that ends with its DB.
type owner struct{ connector }

func (o owner) Close() error { return o.s.Close() }

type connection struct{ s *Session }

func (connection) Close() error { return nil }

func (connection) Begin() (driver.Tx, error) {
	return nil, errors.New("carbide: transactions of several statements are not supported; each statement is atomic")
}

func (c connection) Prepare(sql string) (driver.Stmt, error) { return statement{c, sql}, nil }

// CheckNamedValue lets through the values that Lit takes and database/sql would change.
func (connection) CheckNamedValue(arg *driver.NamedValue) error {
	if _, own := arg.Value.(driver.Valuer); own || Lit(arg.Value).err != nil {
		return driver.ErrSkip
	}
	return nil
}

func (c connection) frame(ctx context.Context, sql string, given []driver.NamedValue) (DataFrame, error) {
	args := make([]any, len(given))
	for i, arg := range given {
		if args[i] = arg.Value; arg.Name != "" {
			args[i] = Named{arg.Name, arg.Value}
		}
	}
	return c.s.SQL(ctx, sql, args...)
}

func (c connection) QueryContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Rows, error) {
	df, _ := c.frame(ctx, sql, args) // analyze returns its error
	query, err := df.analyze(ctx)
	if err != nil {
		return nil, err
	}
	return newRows(ctx, query), nil
}

// ExecContext knows the number of rows only for MERGE, UPDATE and DELETE.
func (c connection) ExecContext(ctx context.Context, sql string, args []driver.NamedValue) (driver.Result, error) {
	df, _ := c.frame(ctx, sql, args) // analyze returns its error
	query, err := df.analyze(ctx)
	if err != nil {
		return nil, err
	}
	var result driver.Result = driver.ResultNoRows
	for batch, err := range batchesOf(ctx, query) {
		if err != nil {
			return nil, err
		}
		if schema := query.Schema(); len(schema) > 0 && schema[0].Name == "num_affected_rows" {
			count, _ := batch[0][0].(int64)
			result = driver.RowsAffected(count)
		}
	}
	return result, nil
}

type statement struct {
	connection
	sql string
}

var errNotCalled = errors.New("carbide: database/sql no longer calls this")

func (statement) NumInput() int                              { return -1 }
func (statement) Exec([]driver.Value) (driver.Result, error) { return nil, errNotCalled }
func (statement) Query([]driver.Value) (driver.Rows, error)  { return nil, errNotCalled }

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.connection.ExecContext(ctx, s.sql, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.connection.QueryContext(ctx, s.sql, args)
}
