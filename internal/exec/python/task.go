package python

import (
	"context"
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/carbidesql/carbide/internal/column/arrowipc"
	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// mostLoaded is the number of functions that a worker keeps unpickled.
const mostLoaded = 64

// spec tells a worker how to apply a function.
type spec struct {
	Token  uint64 `json:"token"`
	Forget uint64 `json:"forget"`

	Mode       function.PythonMode `json:"mode"`
	Pandas     bool                `json:"pandas"`
	Iterates   bool                `json:"iterates"`
	Vectorised bool                `json:"vectorised"`
	Coerces    bool                `json:"coerces"`
	Command    []byte              `json:"command"`
	Version    string              `json:"version"`
	Folder     string              `json:"folder"`

	Keywords []string `json:"keywords"`
	Keys     int      `json:"keys"`
	Table    int      `json:"table"`
	Outer    bool     `json:"outer"`
	Analysis []byte   `json:"analysis"`
	// Constants says, to analyze, which arguments are.
	Constants []bool `json:"constants"`
	// Schema is an Arrow stream with the columns of the result, and no rows.
	Schema []byte `json:"schema"`

	Zone          string `json:"zone"`
	SafeCasts     bool   `json:"safeCasts"`
	BinaryAsBytes bool   `json:"binaryAsBytes"`
}

var lastToken atomic.Uint64

// task is one call of a function in a query. It is safe for concurrent use.
type task struct {
	pool    *Pool
	call    *function.PythonCall
	spec    spec
	results []types.Field
}

func newTask(pool *Pool, account *memory.Account, settings *conf.Settings, c *function.PythonCall, results []types.Field) (*task, error) {
	t := &task{pool: pool, call: c, results: results, spec: spec{
		Token: lastToken.Add(1), Mode: c.Mode, Pandas: c.Pandas, Iterates: c.Iterates, Vectorised: c.Vectorised, Coerces: c.Coerces,
		Command: c.Command, Version: c.Version, Folder: c.Folder,
		Keywords: c.Keywords, Keys: c.Keys, Table: c.Table, Outer: c.Outer, Analysis: c.Analysis,
		Zone: arrowipc.ZoneName(settings.TimeZone), SafeCasts: !settings.Python.UnsafeCasts, BinaryAsBytes: !settings.Python.ByteArrays,
	}}
	// Arrow refuses some NULLs under a field that allows none, before the worker could say what is wrong.
	return t, arrowipc.NewEncoder(account, allowingNull(results), settings.TimeZone, func(stream []byte, _ int) error {
		t.spec.Schema = stream
		return nil
	}).Close()
}

func allowingNull(fields []types.Field) []types.Field {
	fields = slices.Clone(fields)
	for i := range fields {
		if fields[i].Nullable = true; fields[i].Type.Kind != types.VariantKind {
			fields[i].Type.Fields = allowingNull(fields[i].Type.Fields)
		}
	}
	return fields
}

// conversation is a worker's run of a task over one batch or one partition.
type conversation struct {
	*task
	ctx    context.Context
	worker *process
	// take is given each message of rows.
	take func(stream []byte) error
	// waiting means that the worker has asked for rows, and over that it has said its last.
	waiting, over bool
}

// open starts a conversation with messages. It must be closed, whatever the error.
func (t *task) open(ctx context.Context, kind byte, partition int, take func([]byte) error, more ...message) (*conversation, error) {
	c := &conversation{task: t, ctx: ctx, take: take, over: true}
	var err error
	if c.worker, err = t.pool.take(t.call.Python); err != nil {
		return c, err
	}
	var messages []message
	loaded := c.worker.loaded
	if !slices.Contains(loaded, t.spec.Token) {
		spec := t.spec
		if len(loaded) == mostLoaded {
			spec.Forget, loaded = loaded[0], loaded[1:]
		}
		text, err := json.Marshal(spec, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return c, err
		}
		messages, loaded = append(messages, message{load, text}), append(loaded, spec.Token)
	}
	messages = append(messages, message{kind, binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, t.spec.Token), uint64(partition))})
	if err := c.worker.send(ctx, append(messages, more...)...); err != nil {
		return c, err
	}
	c.worker.loaded, c.over = loaded, false
	return c, c.listen()
}

// say answers the worker's wish for rows. A function that has returned without reading all is told no more.
func (c *conversation) say(kind byte, payload []byte) error {
	if c.over {
		return nil
	}
	if err := c.worker.send(c.ctx, message{kind, payload}); err != nil {
		return err
	}
	c.waiting = false
	return c.listen()
}

func (c *conversation) listen() error {
	for !c.waiting && !c.over {
		m, err := c.worker.receive(c.ctx)
		if err != nil {
			return err
		}
		switch c.waiting, c.over = m.kind == want, m.kind == done || m.kind == failed; m.kind {
		case rows:
			if err := c.take(m.payload); err != nil {
				return err
			}
		case failed:
			return sqlerr.PythonException.New("%s", strings.TrimRight(string(m.payload), "\n"))
		}
	}
	return nil
}

// close gives the worker back. One that is still at work is first given a moment to come to a halt.
func (c *conversation) close() {
	switch {
	case c.worker == nil:
	case c.over:
		c.pool.putBack(c.worker)
	default:
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), patience)
			defer cancel()
			c.ctx, c.take = ctx, func([]byte) error { return nil }
			if _ = c.listen(); c.waiting {
				_ = c.say(abort, nil)
			}
			if c.over {
				c.pool.putBack(c.worker)
			} else {
				c.pool.discard(c.worker)
			}
		}()
	}
}

// apply runs the task on one batch, and returns the worker's messages.
func (t *task) apply(ctx context.Context, partition int, stream []byte) (streams [][]byte, err error) {
	var got [][]byte
	c, err := t.open(ctx, call, partition, func(stream []byte) error {
		got = append(got, stream)
		return nil
	}, message{rows, stream})
	defer c.close()
	return got, err
}

// decode returns the records of a message, which must suit the declared result.
func (t *task) decode(stream []byte) ([]arrowipc.Record, error) {
	fields, records, err := arrowipc.Decode(stream)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(fields, t.results, func(got, wanted types.Field) bool { return sameLayout(got.Type, wanted.Type) }) {
		return nil, sqlerr.PythonException.New("%s returned %s in place of %s.", t.call.Name, types.Struct(fields...).SQL(), types.Struct(t.results...).SQL())
	}
	return records, nil
}

func sameLayout(a, b types.Type) bool {
	return a.Kind == b.Kind && a.Precision == b.Precision && a.Scale == b.Scale &&
		slices.EqualFunc(a.Fields, b.Fields, func(x, y types.Field) bool { return sameLayout(x.Type, y.Type) })
}

// read resets out to rows of a result's column, and fails on a NULL that its declaration rules out.
func (t *task) read(out *vector.Vector, record arrowipc.Record, column, first, end int) error {
	if err := record.Read(out, column, first, end); err != nil {
		return err
	}
	if name, found := forbiddenNull(out, t.results[column], nil); found {
		return sqlerr.PythonException.New("%s returned None for `%s`, which its schema does not allow.", t.call.Name, name)
	}
	return nil
}

// forbiddenNull looks at the rows that are not under a NULL struct.
func forbiddenNull(v *vector.Vector, field types.Field, hidden []bool) (name string, found bool) {
	nulls := v.Nulls()
	for row := 0; !field.Nullable && row < len(nulls); row++ {
		if nulls[row] && (hidden == nil || !hidden[row]) {
			return field.Name, true
		}
	}
	switch {
	case v.Layout != types.StructLayout:
		hidden = nil
	case hidden == nil:
		hidden = nulls
	default:
		hidden = slices.Clone(hidden)
		for row, null := range nulls {
			hidden[row] = hidden[row] || null
		}
	}
	for i, child := range v.Children() {
		if name, found = forbiddenNull(child, field.Type.Fields[i], hidden); found {
			break
		}
	}
	return name, found
}

// Analyze calls a table function's analyze with the types of its arguments and the values of the constant ones.
func (p *Pool) Analyze(ctx context.Context, budget *memory.Arbiter, settings *conf.Settings, c *function.PythonCall, args []function.Argument) (*function.PythonAnalysis, error) {
	account := budget.Open("the analysis of " + c.Name)
	defer account.Close()
	t, err := newTask(p, account, settings, c, nil)
	if err != nil {
		return nil, err
	}
	t.spec.Mode = "analyze"
	fields, row := make([]types.Field, len(args)), &vector.Batch{Len: 1}
	for i, arg := range args {
		fields[i], t.spec.Constants = types.Field{Type: arg.Type, Nullable: true}, append(t.spec.Constants, arg.Constant)
		row.Columns = append(row.Columns, vector.New(account, arg.Type))
		row.Columns[i].AppendValue(arg.Value)
	}
	stream, err := arrowipc.NewEncoder(account, fields, settings.TimeZone, nil).Encode(row)
	if err != nil {
		return nil, err
	}
	streams, err := t.apply(ctx, 0, stream)
	if err != nil {
		return nil, sqlerr.PythonAnalysisFailed.New("The analyze method of %s failed: %w", c.Name, err)
	}
	analysis := &function.PythonAnalysis{}
	if analysis.Schema, _, err = arrowipc.Decode(streams[0]); err != nil {
		return nil, err
	}
	fields, records, err := arrowipc.Decode(streams[1])
	if err != nil {
		return nil, err
	}
	needs, err := arrowipc.Rows(account, fields, records)
	if err != nil {
		return nil, err
	}
	return analysis, json.Unmarshal([]byte(needs[0][0].(string)), analysis)
}
