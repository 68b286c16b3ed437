package logged

import (
	"context"
	"sync"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Assignment is an Output's share for a task, whose files count only if the coordinator adopts them.
type Assignment struct {
	Schema     []types.Field
	Keys       []int
	KeepsEmpty bool
	Place
}

// Made is a file that a task has written.
type Made struct {
	File   *files.File
	Folder files.Folder
}

// Delegate implements source.Delegator.
func (w *write[Entry]) Delegate() source.Sink {
	return &Assignment{w.Schema, w.Keys, w.KeepsEmpty, w.Place}
}

// Adopt implements source.Delegator. It reads the files' footers.
func (w *write[Entry]) Adopt(receipts []any) error {
	var all []Made
	for _, receipt := range receipts {
		all = append(all, receipt.([]Made)...)
	}
	for i, made := range all {
		w.Created(made.File.Path)
		w.made = append(w.made, &madeFile[Entry]{part: i})
	}
	return files.EachAt(w.ctx, w.Folder, len(all), func(i int) (err error) {
		w.made[i].entry, err = w.describe(all[i].File, all[i].Folder)
		return err
	})
}

// Format implements source.Sink.
func (a *Assignment) Format() string { return "parquet" }

// Location implements source.Sink.
func (a *Assignment) Location() string { return a.Folder }

// Begin implements source.Sink.
func (a *Assignment) Begin(ctx context.Context, request source.WriteRequest) (_ source.Write, err error) {
	w := &attempt{stores: a.Stores}
	request.Schema = a.Schema
	w.Write, err = Output[Made]{
		Partitioner: files.Partitioner{WriteRequest: request, Keys: a.Keys, KeepsEmpty: a.KeepsEmpty}, Place: a.Place,
		Created: w.add, Done: func(made []Made) { w.made = made },
		Describe: func(file *files.File, folder files.Folder, _ parquet.Contents) (Made, error) {
			return Made{file, folder}, nil
		},
	}.Begin(ctx)
	return w, err
}

type attempt struct {
	source.Write
	stores  objstore.Stores
	made    []Made
	mutex   sync.Mutex
	created []string
}

func (a *attempt) add(path string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.created = append(a.created, path)
}

func (a *attempt) Abort() {
	a.Write.Abort()
	_ = objstore.DeleteAll(context.Background(), a.stores, a.created) // nothing refers to what stays behind
}

// Receipt implements source.Receipted.
func (a *attempt) Receipt() any { return a.made }
