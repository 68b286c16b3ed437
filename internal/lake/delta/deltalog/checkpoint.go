package deltalog

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/lake/parquet/writer"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

var (
	readShape    = sync.OnceValue(func() shape { return shapeOf(reflect.TypeFor[Action](), true) })
	writtenShape = sync.OnceValue(func() shape { return shapeOf(reflect.TypeFor[Action](), false) })
)

// checkpointBatchRows is small, since an action is wide, and lets a scan cut one row group for several workers.
const checkpointBatchRows = 512

// addColumn is the place of the adds among a checkpoint's columns.
const addColumn = 1

func (l *Log) loadCheckpoint(ctx context.Context, c checkpoint) (*Snapshot, error) {
	s := &Snapshot{Log: l, Version: c.version}
	for names := c.names; len(names) > 0; {
		parts := make([][]checkpointPart, len(names))
		err := files.Parallel(ctx, len(names), func(_, i int) (err error) {
			if strings.HasSuffix(names[i], ".json") {
				parts[i] = make([]checkpointPart, 1)
				parts[i][0].others, err = l.readJSON(ctx, l.path(names[i]))
			} else {
				parts[i], err = l.readParquet(ctx, l.path(names[i]))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		holdsSidecars := !strings.HasPrefix(names[0], "_sidecars/")
		names = nil
		for _, part := range slices.Concat(parts...) {
			s.Files = append(s.Files, part.adds...)
			for i := range part.others {
				switch action := &part.others[i]; {
				case action.Add != nil:
					s.Files = append(s.Files, action.Add)
				case action.Remove != nil:
					s.Tombstones = append(s.Tombstones, action.Remove)
				case action.Sidecar != nil && holdsSidecars:
					name, _ := url.PathUnescape(path.Base(action.Sidecar.Path)) // an empty one is not found
					names = append(names, "_sidecars/"+name)
				default:
					s.note(action)
				}
			}
		}
	}
	if s.Protocol == nil || s.Metadata == nil {
		return nil, unreadable(l.path(c.names[0]), errors.New("it has no protocol or no metadata"))
	}
	return s, nil
}

// checkpointPart holds adds, which are most actions, without the room for every other kind.
type checkpointPart struct {
	adds   []*Add
	others []Action
}

func (l *Log) readParquet(ctx context.Context, at string) (_ []checkpointPart, err error) {
	object, err := l.Store.Stat(ctx, at)
	if err != nil {
		return nil, unreadable(at, err)
	}
	account := files.PlanningMemory("Reading a checkpoint")
	defer account.Close()
	defer sqlerr.Recover(&err)
	subset := &files.Subset{Files: []*files.File{files.Stored(l.Store, object)}, Stored: slices.Clone(readShape().Fields)}
	request := source.Request{Settings: conf.Default(), Threads: runtime.GOMAXPROCS(0), Memory: account}
	request.Settings.BatchRows = checkpointBatchRows
	format, err := parquet.New(files.Options{})
	if err != nil {
		return nil, err
	}
	present, err := format.Infer(ctx, subset.Files, request.Settings)
	if err != nil {
		return nil, err
	}
	newStatistics, err := typedStatistics(present, subset.Stored)
	if err != nil {
		return nil, err
	}
	for i, field := range subset.Stored {
		request.Columns, request.Fields = append(request.Columns, expr.NewColumn(field.Name, field.Type, true)), append(request.Fields, i)
	}
	request.Output = request.Columns
	scan, err := format.Scan(ctx, subset, request)
	if err != nil {
		return nil, err
	}
	parts := make([]checkpointPart, scan.Splits())
	err = files.Parallel(ctx, len(parts), func(_, split int) (err error) {
		defer sqlerr.Recover(&err)
		reader, err := scan.NewReader()
		if err != nil {
			return err
		}
		rows, flat := vector.New(account, types.Struct(subset.Stored...)), vector.NewBatch(account, expr.Types(request.Columns))
		part, actions := &parts[split], []Action(nil)
		return reader.Read(ctx, split, func(b *vector.Batch) error {
			rows.Reset(0)
			for i, column := range b.Columns {
				rows.Children()[i].Refer(column.Flatten(flat.Columns[i]))
			}
			actions = append(actions[:0], make([]Action, b.Len)...)
			for row := range actions {
				readShape().load(reflect.ValueOf(&actions[row]).Elem(), rows, row)
			}
			if newStatistics != nil {
				spellStatistics(actions, newStatistics(), rows.Children()[addColumn])
			}
			for i := range actions {
				if actions[i].Add != nil {
					part.adds = append(part.adds, actions[i].Add)
				} else {
					part.others = append(part.others, actions[i])
				}
			}
			return nil
		})
	})
	return parts, err
}

// typedStatistics serves a checkpoint that has its statistics only as a struct.
// It adds that to the end of the wanted adds, and returns what turns it into JSON.
func typedStatistics(present, wanted []types.Field) (func() *text.JSONWriter, error) {
	named := func(fields []types.Field, name string) types.Field {
		if at := slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == name }); at >= 0 {
			return fields[at]
		}
		return types.Field{}
	}
	add := named(present, "add").Type.Fields
	typed := named(add, "stats_parsed")
	if typed.Name == "" || named(add, "stats").Name != "" {
		return nil, nil
	}
	wanted[addColumn].Type.Fields = append(slices.Clip(wanted[addColumn].Type.Fields), typed)
	format, err := text.NewJSONFormat(conf.Default(), text.Options{})
	if err != nil {
		return nil, err
	}
	return func() *text.JSONWriter { return format.NewWriter(typed.Type) }, nil
}

func spellStatistics(actions []Action, writer *text.JSONWriter, adds *vector.Vector) {
	typed := adds.Children()[len(adds.Children())-1]
	writer.Load(typed)
	for row, action := range actions {
		if action.Add != nil && !typed.IsNull(row) {
			action.Add.Stats = string(writer.Append(nil, row))
		}
	}
}

// WriteCheckpoint stores the snapshot as one classic checkpoint, which every table may have.
func (s *Snapshot) WriteCheckpoint(ctx context.Context, now time.Time) (err error) {
	account := files.PlanningMemory("Writing a checkpoint")
	defer account.Close()
	defer sqlerr.Recover(&err)
	encoder, err := writer.NewEncoder(files.Options{})
	if err != nil {
		return err
	}
	var contents bytes.Buffer
	settings := conf.Default()
	out, err := encoder.NewWriter(&contents, source.WriteRequest{Schema: writtenShape().Fields, Settings: settings, Memory: account})
	if err != nil {
		return err
	}
	state, rows := s.state(now), vector.New(account, writtenShape().Type)
	for actions := range slices.Chunk(state, settings.BatchRows) {
		rows.Reset(len(actions))
		for row := range actions {
			rows.Set(row, writtenShape().save(reflect.ValueOf(&actions[row]).Elem()))
		}
		if err := out.Write(&vector.Batch{Columns: rows.Children(), Len: len(actions)}); err != nil {
			return err
		}
	}
	if err := out.Close(); err != nil {
		return err
	}
	if err := s.Store.Put(ctx, s.path(fmt.Sprintf("%0*d.checkpoint.parquet", versionDigits, s.Version)), contents.Bytes()); err != nil {
		return err
	}
	if s.hinted(ctx) > s.Version {
		return nil
	}
	described, err := json.Marshal(hint{s.Version, int64(len(state)), int64(contents.Len()), int64(len(s.Files))})
	if err != nil {
		return err
	}
	return s.Store.Put(ctx, s.path(hintName), append(described, '\n'))
}

// state returns all that a reader needs in place of the commits so far.
func (s *Snapshot) state(now time.Time) []Action {
	actions := []Action{{Protocol: s.Protocol}, {Metadata: s.Metadata}}
	for _, name := range slices.Sorted(maps.Keys(s.Txns)) {
		actions = append(actions, Action{Txn: s.Txns[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Domains)) {
		actions = append(actions, Action{Domain: s.Domains[name]})
	}
	for _, file := range s.Files {
		add := *file
		add.DataChange = false
		actions = append(actions, Action{Add: &add})
	}
	expiry := now.Add(-s.Metadata.Duration(DeletedFileRetention)).UnixMilli()
	for _, tombstone := range s.Tombstones {
		if remove := *tombstone; remove.DeletionTimestamp > expiry {
			remove.DataChange = false
			actions = append(actions, Action{Remove: &remove})
		}
	}
	return actions
}

// Prune deletes the log's files that only versions older than its retention need.
func (s *Snapshot) Prune(ctx context.Context, now time.Time) error {
	if !s.Metadata.Flag(ExpiredLogCleanup) || s.Protocol.Supports(CheckpointProtection) {
		return nil
	}
	found, err := s.list(ctx, 0)
	if err != nil {
		return err
	}
	cutoff := now.Add(-s.Metadata.Duration(LogRetention)).UTC().Truncate(24 * time.Hour)
	expired := int64(-1)
	for _, version := range found.commits {
		if object, err := s.Store.Stat(ctx, s.path(commitName(version))); err != nil || object.Modified.After(cutoff) {
			break
		}
		expired = version
	}
	for _, c := range slices.Backward(found.checkpoints) {
		if c.version > expired {
			continue
		}
		if c.version <= found.commits[0] {
			return nil
		}
		if _, err := s.loadCheckpoint(ctx, c); err != nil {
			continue // all that is deleted must be in it
		}
		for _, name := range found.names {
			if version, _, ok := splitName(name); ok && version < c.version {
				if err := s.Store.Delete(ctx, s.path(name)); err != nil {
					return err
				}
			}
		}
		break
	}
	return nil
}
