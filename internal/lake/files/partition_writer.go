package files

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// A part streams into the first folders that it meets. The rows of any more
// are held and written in bursts, so that open files and their buffers stay few.
const (
	maxOpenFolders = 16
	maxHeldBytes   = 256 << 20
)

// Partitioner describes how the rows of one part are dealt out to folders.
type Partitioner struct {
	source.WriteRequest
	// Keys are the places of the partition columns.
	Keys []int
	// KeepsEmpty gives the empty string another folder than NULL.
	KeepsEmpty bool
	// NewFile returns a writer for the other columns, which makes no file unless it gets a row.
	NewFile func(Folder) source.Writer
}

// Folder is where the rows go that agree in their partition columns.
type Folder struct {
	// Path is name=value/ for each column.
	Path string
	// Values are the columns' values as strings, empty for NULL.
	Values []string
	// Keys are the values themselves.
	Keys []vector.Value
}

// partitionWriter deals the rows of one part out to folders.
type partitionWriter struct {
	Partitioner
	stores []int // the places of the columns that are not keys
	memory *memory.Account
	// texts spells the partition columns as strings.
	texts *eval.Projection

	folders          map[string]*folderWriter
	touched, holding []*folderWriter
	key              []byte
	stored, gathered *vector.Batch
	held             *vector.Batch
	heldLimit        int64
}

type folderWriter struct {
	Folder
	file    source.Writer
	streams bool
	// rows are the folder's in the current batch, and heldRows those in held.
	rows, heldRows []uint32
}

// NewWriter returns the writer of one part.
func (d Partitioner) NewWriter() (source.Writer, error) {
	columns := make([]*expr.Column, len(d.Schema))
	var stores []int
	var storedTypes []types.Type
	for i, field := range d.Schema {
		if columns[i] = expr.NewColumn(field.Name, field.Type, field.Nullable); !slices.Contains(d.Keys, i) {
			stores, storedTypes = append(stores, i), append(storedTypes, field.Type)
		}
	}
	texts := make([]expr.Expr, len(d.Keys))
	var err error
	for i, key := range d.Keys {
		if texts[i], err = expr.Cast(d.Settings, columns[key], types.String); err != nil {
			return nil, err
		}
	}
	account := d.Memory.Open("Partitioning")
	p := &partitionWriter{
		Partitioner: d, stores: stores, memory: account, folders: map[string]*folderWriter{},
		stored:   &vector.Batch{Columns: make([]*vector.Vector, len(stores))},
		gathered: vector.NewBatch(account, storedTypes), held: vector.NewBatch(account, storedTypes),
		heldLimit: min(maxHeldBytes, account.Arbiter().Limit()/32),
	}
	if p.texts, err = eval.NewProjection(account, columns, texts); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *partitionWriter) Write(b *vector.Batch) error {
	texts, err := p.texts.Eval(b)
	if err != nil {
		return err
	}
	p.deal(b, texts)
	for i, place := range p.stores {
		p.stored.Columns[i] = b.Columns[place]
	}
	p.stored.Len = b.Len
	for _, folder := range p.touched {
		if err := p.deliver(folder); err != nil {
			return err
		}
		folder.rows = folder.rows[:0]
	}
	if p.touched = p.touched[:0]; p.held.Len > 0 && p.memory.Used() > p.heldLimit {
		return p.flush()
	}
	return nil
}

// deal adds each row to the rows of its folder.
func (p *partitionWriter) deal(b, texts *vector.Batch) {
	var folder *folderWriter
	for row := range texts.Len {
		differs := func(text *vector.Vector) bool {
			return text.Form() != vector.Constant && (!bytes.Equal(textAt(text, row), textAt(text, row-1)) || p.KeepsEmpty && text.IsNull(row) != text.IsNull(row-1))
		}
		if folder == nil || slices.ContainsFunc(texts.Columns, differs) {
			if folder = p.folderOf(b, texts, row); len(folder.rows) == 0 {
				p.touched = append(p.touched, folder)
			}
		}
		folder.rows = append(folder.rows, uint32(row))
	}
}

// textAt is empty for NULL, which shares its folder with the empty string.
func textAt(texts *vector.Vector, row int) []byte {
	if texts.IsNull(row) {
		return nil
	}
	values, i := texts.Locate(row)
	return values.Values[vector.View]()[i].Bytes()
}

func (p *partitionWriter) folderOf(b, texts *vector.Batch, row int) *folderWriter {
	p.key = p.key[:0]
	for _, column := range texts.Columns {
		text := textAt(column, row)
		p.key = append(binary.AppendUvarint(p.key, uint64(len(text)+vector.Bit(p.KeepsEmpty && !column.IsNull(row)))), text...)
	}
	if folder := p.folders[string(p.key)]; folder != nil {
		return folder
	}
	folder := &folderWriter{streams: len(p.folders) < maxOpenFolders}
	var path []byte
	for i, key := range p.Keys {
		text := textAt(texts.Columns[i], row)
		if folder.Values, folder.Keys = append(folder.Values, string(text)), append(folder.Keys, b.Columns[key].Get(row)); len(text) == 0 {
			text = []byte(defaultPartition)
		}
		path = append(appendEscaped(append(appendEscaped(path, []byte(p.Schema[key].Name)), '='), text), '/')
	}
	folder.Path = string(path)
	folder.file = p.NewFile(folder.Folder)
	p.folders[string(p.key)] = folder
	return folder
}

func (p *partitionWriter) deliver(folder *folderWriter) error {
	switch {
	case !folder.streams:
		before := len(folder.heldRows)
		if before == 0 {
			p.holding = append(p.holding, folder)
		}
		folder.heldRows = p.memory.Resize(folder.heldRows, before+len(folder.rows))
		for i := range folder.rows {
			folder.heldRows[before+i] = uint32(p.held.Len + i)
		}
		p.held.Append(p.stored, folder.rows)
		return nil
	case len(folder.rows) == p.stored.Len:
		return folder.file.Write(p.stored)
	default:
		p.gathered.Gather(p.stored, folder.rows)
		return folder.file.Write(p.gathered)
	}
}

// flush writes a complete file for each folder that has rows held.
func (p *partitionWriter) flush() error {
	for _, folder := range p.holding {
		for rows := range slices.Chunk(folder.heldRows, p.Settings.BatchRows) {
			p.gathered.Gather(p.held, rows)
			if err := folder.file.Write(p.gathered); err != nil {
				return err
			}
		}
		if err := folder.file.Close(); err != nil {
			return err
		}
		p.memory.Free(folder.heldRows)
		folder.heldRows = nil
		folder.file = p.NewFile(folder.Folder)
	}
	p.holding = p.holding[:0]
	p.held.Free()
	return nil
}

func (p *partitionWriter) Close() error {
	defer p.memory.Close()
	if err := p.flush(); err != nil {
		return err
	}
	for _, folder := range p.folders {
		if err := folder.file.Close(); err != nil {
			return err
		}
	}
	return nil
}
