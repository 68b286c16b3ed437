package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// saveMode says what a write does when its path exists.
type saveMode uint8

const (
	errorIfExists saveMode = iota
	ignore
	appendTo
	overwrite
)

var saveModes = map[string]saveMode{
	"": errorIfExists, "default": errorIfExists, "error": errorIfExists, "errorifexists": errorIfExists,
	"ignore": ignore, "append": appendTo, "overwrite": overwrite,
}

// Destination is a folder of files to write.
type Destination struct {
	Path string
	// Mode is "errorifexists", which is the default, "append", "overwrite" or "ignore".
	Mode        string
	PartitionBy []string
	Options     Options

	// Within, if set, is the partition folder that an overwrite is confined to.
	Within string
	// Elsewhere has the locations of the partitions that are not in their folders.
	Elsewhere map[string]string
	// Announce, if set, learns the folders of the written partitions before they show.
	Announce func(folders []string) error
}

// Dynamic reports whether an overwrite replaces only the partitions that it has rows for.
func (d Destination) Dynamic(settings *conf.Settings) (bool, error) {
	mode, err := d.Options.Choice("partitionOverwriteMode", "", "static", "dynamic")
	chosen := mode == "dynamic" || mode == "" && settings.DynamicOverwrite
	return chosen && strings.Count(d.Within, "=") < len(d.PartitionBy), err
}

type sink struct {
	Destination
	format  string
	encoder Encoder
	mode    saveMode
	maxRows int // in one file, if it is positive
}

// NewSink returns a folder as a place for files of the named format.
func NewSink(format string, encoder Encoder, to Destination) (source.Sink, error) {
	s := &sink{Destination: to, format: format, encoder: encoder}
	var known bool
	if s.mode, known = saveModes[strings.ToLower(to.Mode)]; !known {
		return nil, sqlerr.InvalidSaveMode.New("There is no save mode '%s'. Use append, overwrite, ignore or errorifexists.", to.Mode)
	}
	var err error
	if s.maxRows, err = to.Options.Integer("maxRecordsPerFile", 0); err != nil {
		return nil, err
	}
	if s.Path, err = objstore.Resolve(to.Path); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *sink) Format() string   { return s.format }
func (s *sink) Location() string { return s.Path }

func (s *sink) newWrite(ctx context.Context, request source.WriteRequest) (_ *write, err error) {
	if request.Settings, err = inZone(request.Settings, s.Options); err != nil {
		return nil, err
	}
	w := &write{sink: s, ctx: ctx, request: request, id: uuid.New().String(), target: s.Path}
	w.stores = StoresOf(request.Settings, s.Options)
	w.uploading.SetLimit(mostUploading)
	return w, w.divideColumns()
}

func (s *sink) Begin(ctx context.Context, request source.WriteRequest) (source.Write, error) {
	w, err := s.newWrite(ctx, request)
	if err != nil {
		return nil, err
	}
	if w.dynamic, err = s.Dynamic(request.Settings); err != nil {
		return nil, err
	}
	if objstore.IsRemote(s.Path) {
		if wanted, err := w.beginRemote(); !wanted {
			return nil, err
		}
		return w, nil
	}
	if resolved, err := filepath.EvalSymlinks(s.Path); err == nil {
		w.target = resolved
	}
	info, err := os.Stat(w.target)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, w.failed(err)
	case err == nil && s.mode == ignore:
		return nil, nil
	case err == nil && (s.mode == errorIfExists || s.mode == appendTo && !info.IsDir()):
		return nil, s.exists()
	case err == nil && info.IsDir():
		// Inside is the one place sure to be writable and on the same file system.
		w.staging = stagingIn(w.target, w.id)
	default:
		w.staging = stagingIn(filepath.Dir(w.target), w.id)
	}
	sweep(filepath.Dir(w.staging))
	if err := os.MkdirAll(w.staging, 0o777); err != nil {
		return nil, w.failed(err)
	}
	w.alive, _ = Lock(w.staging) // where there are no locks, nothing is swept either
	return w, nil
}

func (s *sink) exists() error {
	return sqlerr.PathAlreadyExists.New("Path %s already exists. Set the mode to \"overwrite\" to replace it.", objstore.URI(s.Path))
}

func (s *sink) failed(cause error) error {
	if _, classified := errors.AsType[*sqlerr.Error](cause); classified {
		return cause
	}
	return sqlerr.TaskWriteFailed.New("Cannot write to %s: %w.", s.Path, cause)
}

// divideColumns sorts the columns into those for folder names and those for files.
func (w *write) divideColumns() error {
	schema, settings := w.request.Schema, w.request.Settings
	if err := checkNames(schema, settings); err != nil {
		return err
	}
	for _, name := range w.PartitionBy {
		place := fieldNamed(schema, name, settings)
		switch {
		case place < 0:
			return sqlerr.PartitionColumnNotFound.New("The partition column `%s` is not in %s.", name, types.Struct(schema...))
		case slices.Contains(w.keys, place):
			return sqlerr.ColumnAlreadyExists.New("The partition column `%s` is named twice.", name)
		case schema[place].Type.Nested() || schema[place].Type.Kind == types.CalendarKind:
			return sqlerr.InvalidPartitionType.New("The column `%s` is %s, which cannot name a folder.", name, schema[place].Type.SQL())
		}
		w.keys = append(w.keys, place)
	}
	for place, field := range schema {
		if !slices.Contains(w.keys, place) {
			w.storedSchema = append(w.storedSchema, field)
		}
	}
	switch {
	case len(schema) == 0:
		return sqlerr.EmptySchema.New("A table without columns cannot be written as %s.", w.format)
	case len(w.storedSchema) == 0:
		return sqlerr.AllPartitionColumns.New("All columns are partition columns, which leaves none for the files.")
	}
	return w.encoder.Check(w.storedSchema)
}
