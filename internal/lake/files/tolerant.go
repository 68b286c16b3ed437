package files

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// tolerance is the options ignoreCorruptFiles and ignoreMissingFiles.
type tolerance struct{ corrupt, missing bool }

// forgives reports whether a failure to read a file is one to pass over, and if so logs it.
func (t tolerance) forgives(err error) bool {
	forgiven := t.missing && errors.Is(err, sqlerr.FileNotExist) ||
		t.corrupt && errors.Is(err, sqlerr.FailedReadFile) && !errors.Is(err, sqlerr.MalformedRecord)
	if forgiven {
		slog.Warn("Leaving out the rest of a file, as the options allow.", "cause", err)
	}
	return forgiven
}

// readable returns the files that can be opened, or that fail in a way that is not to be passed over.
func (t tolerance) readable(ctx context.Context, format Format, all []*File) ([]*File, error) {
	prober, ok := format.(Prober)
	if !ok || t == (tolerance{}) {
		return all, nil
	}
	kept := slices.Clone(all)
	err := Each(ctx, all, func(task int) error {
		if t.forgives(prober.Probe(ctx, all[task])) {
			kept[task] = nil
		}
		return nil
	})
	return slices.DeleteFunc(kept, func(file *File) bool { return file == nil }), err
}

type tolerantScan struct {
	source.FileScan
	tolerance
}

func (s tolerantScan) NewReader() (source.Reader, error) {
	reader, err := s.FileScan.NewReader()
	return tolerantReader{reader, s.tolerance}, err
}

type tolerantReader struct {
	reader source.Reader
	tolerance
}

func (r tolerantReader) Read(ctx context.Context, split int, emit func(*vector.Batch) error) error {
	var downstream error
	err := r.reader.Read(ctx, split, func(b *vector.Batch) error {
		downstream = emit(b)
		return downstream
	})
	if downstream == nil && r.forgives(err) {
		return nil
	}
	return err
}
