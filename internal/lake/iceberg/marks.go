package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json/v2"
	"fmt"
	"slices"
	"uuid"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/parquet/writer"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Writing the rows that a merge-on-read table has deleted: one set for each data file, which replaces those before it.

// deletesFor returns the entry of a delete file beside a data file.
func deletesFor(data *task, described spec.File) (*entry, error) {
	described.Content, described.Partition, described.Referenced = spec.PositionDeletes, data.File.Partition, &data.File.Path
	described.Rows = int64(data.gone.GetCardinality())
	return newEntry(&spec.Entry{Status: spec.Added, File: described}, data.specID, data.columns)
}

// writePositions writes Parquet files, as format version 2 has them.
func (t *Transaction) writePositions(ctx context.Context, worn []*task) error {
	made := make([]*entry, len(worn))
	err := files.Parallel(ctx, len(worn), func(_, i int) error {
		contents, err := positionsOf(worn[i], t.settings)
		uri, path := t.newFile("data", uuid.New().String()+"-deletes.parquet")
		if err == nil {
			err = t.draft.Stores.Put(ctx, path, contents)
		}
		if bound := (spec.ByID[[]byte]{{ID: spec.PathID, Value: []byte(worn[i].File.Path)}}); err == nil {
			made[i], err = deletesFor(worn[i], spec.File{Path: uri, Format: "PARQUET", Size: int64(len(contents)), Lower: bound, Upper: bound})
		}
		return err
	})
	if err != nil {
		return logged.Failed(t.draft.Location, err)
	}
	t.add(made)
	return nil
}

func positionsOf(file *task, settings *conf.Settings) ([]byte, error) {
	account := files.PlanningMemory("Writing deletes")
	defer account.Close()
	encoder, err := writer.NewEncoder(files.Options{})
	if err != nil {
		return nil, err
	}
	var contents bytes.Buffer
	out, err := encoder.NewWriter(&contents, source.WriteRequest{Schema: positionColumns, Settings: settings, Memory: account})
	batch := vector.NewBatch(account, []types.Type{types.String, types.Long})
	for rows := file.gone.Iterator(); err == nil && rows.HasNext(); err = out.Write(batch) {
		batch.Reset(0)
		for ; batch.Len < settings.BatchRows && rows.HasNext(); batch.Len++ {
			batch.Columns[1].AppendValue(int64(rows.Next()))
		}
		batch.Columns[0].SetConstant(file.File.Path, batch.Len)
	}
	if err == nil {
		err = out.Close()
	}
	return contents.Bytes(), err
}

const (
	puffinMagic = "PFA1"
	// rowPositionID is the field that a deletion vector is about.
	rowPositionID = 2147483645
)

// writeVectors writes deletion vectors into one Puffin file.
func (t *Transaction) writeVectors(ctx context.Context, worn []*task) (err error) {
	uri, path := t.newFile("data", uuid.New().String()+"-deletes.puffin")
	contents := []byte(puffinMagic)
	made, blobs := make([]*entry, len(worn)), make([]object, len(worn))
	for i, file := range worn {
		offset := int64(len(contents))
		if contents, err = logged.AppendVector(contents, file.gone); err != nil {
			return err
		}
		length := int64(len(contents)) - offset
		if made[i], err = deletesFor(file, spec.File{Path: uri, Format: "PUFFIN", Offset: &offset, Length: &length}); err != nil {
			return err
		}
		blobs[i] = object{
			"type": "deletion-vector-v1", "fields": []int{rowPositionID}, "snapshot-id": -1, "sequence-number": -1, "offset": offset, "length": length,
			"properties": object{"referenced-data-file": file.File.Path, "cardinality": fmt.Sprint(made[i].File.Rows)},
		}
	}
	footer, err := json.Marshal(object{"blobs": blobs, "properties": object{"created-by": engineName}})
	if err != nil {
		return err
	}
	contents = binary.LittleEndian.AppendUint32(slices.Concat(contents, []byte(puffinMagic), footer), uint32(len(footer)))
	contents = append(binary.LittleEndian.AppendUint32(contents, 0), puffinMagic...) // no flags
	for _, e := range made {
		e.File.Size = int64(len(contents))
	}
	if err := t.draft.Stores.Put(ctx, path, contents); err != nil {
		return logged.Failed(t.draft.Location, err)
	}
	t.add(made)
	return nil
}
