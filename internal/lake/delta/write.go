package delta

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	defaultFileBytes = 256 << 20
	feedFolder       = "_change_data"
)

// fileBytes is the size that files should have.
func (t *Transaction) fileBytes() int64 {
	return cmp.Or(deltalog.ParseSize(t.settings.Delta[conf.DeltaMaxFileSize]), deltalog.ParseSize(t.layout.Text(deltalog.TargetFileSize)), defaultFileBytes)
}

func (t *Transaction) failed(cause error) error { return logged.Failed(t.base.Root, cause) }

// sink takes rows for new files.
type sink struct {
	*Transaction
	schema []types.Field
	isFeed bool
	// parts, if set, limits the number of parts.
	parts func(threads int) int
	// mostBytes ends a file at the next row group.
	mostBytes int64
}

func (t *Transaction) newSink(schema []types.Field) *sink {
	return &sink{Transaction: t, schema: schema, mostBytes: t.fileBytes()}
}

func (s *sink) Format() string { return Format }

func (s *sink) Begin(ctx context.Context, request source.WriteRequest) (_ source.Write, err error) {
	codec, _ := s.options.Get("compression")
	request.Schema = s.schema
	indexed := s.layout.indexed(s.clustering())
	output := logged.Output[*deltalog.Add]{
		Partitioner: files.Partitioner{WriteRequest: request, Keys: s.layout.partitions},
		Place:       logged.Place{Stores: s.base.Store, Folder: s.base.Root, Prefix: "part", Codec: cmp.Or(codec, s.layout.Text(deltalog.Compression)), MostBytes: s.mostBytes},
		Parts:       s.parts, Created: s.note, Done: s.done,
		Describe: func(file *files.File, folder files.Folder, contents parquet.Contents) (_ *deltalog.Add, err error) {
			add := &deltalog.Add{Path: deltalog.URI(strings.TrimPrefix(file.Path, s.base.Root+"/")), Size: file.Size}
			if !s.isFeed {
				add.ModificationTime, add.Stats = file.Modified.UnixMilli(), describeFile(contents, indexed, true)
			}
			add.PartitionValues, err = s.layout.partitionValues(folder.Values)
			return add, err
		},
	}
	if s.isFeed {
		output.Folder, output.Prefix = s.base.Root+"/"+feedFolder, "cdc"
	}
	if rows, ok := s.options.Get("maxRecordsPerFile"); ok {
		if output.MostRows, err = strconv.Atoi(rows); err != nil {
			return nil, sqlerr.DeltaIllegalOption.New("The option maxRecordsPerFile takes a whole number, not '%s'.", rows)
		}
	}
	return output.Begin(ctx)
}

func (s *sink) note(path string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.created = append(s.created, path)
}

func (s *sink) done(made []*deltalog.Add) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.isFeed {
		s.feed = append(s.feed, made...)
	} else {
		s.added = append(s.added, made...)
	}
}
