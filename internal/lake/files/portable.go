package files

import (
	"cmp"
	"context"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/source"
)

// Formats makes readers and encoders in a process that has only their names. Package catalog sets it.
var Formats struct {
	// Reader works out how to read some files, if it is given any.
	Reader  func(ctx context.Context, name string, options Options, guessFrom []*File) (Format, error)
	Encoder func(name string, options Options) (Encoder, error)
}

// guessedFrom is how many of a table's files another process looks at to work out their dialect as this one has.
const guessedFrom = 4

// Piece is a file, or some of one, as plain data.
type Piece struct {
	File
	Rows Mask
	// Absent has a value for each stored field, if the subset has any.
	Absent []vector.Value
}

// Portion is some pieces of a table, as plain data and as a table.
type Portion struct {
	// Reader names the files' format, and Name the table's.
	Name, Reader string
	Options      map[string]string
	GuessFrom    []*File
	Fields       []types.Field
	// Layout has no files.
	Layout Subset
	Pieces []Piece
}

// Portable is the scan of a Request that is for Elsewhere.
type Portable struct {
	source.Scan
	Portion Portion
	Pieces  []Piece
}

// NewPortable describes a scan of Parquet files that a table format has chosen.
func NewPortable(ctx context.Context, name string, schema []types.Field, subset *Subset) (*Portable, error) {
	p := &Portable{Portion: Portion{Name: name, Reader: "parquet", Fields: schema, Layout: *subset}, Pieces: make([]Piece, len(subset.Files))}
	p.Portion.Layout.Files, p.Portion.Layout.Absent = nil, nil
	return p, Each(ctx, subset.Files, func(i int) (err error) {
		file, piece := subset.Files[i], &p.Pieces[i]
		if piece.File = *file; file.Mask != nil {
			piece.Mask = nil
			piece.Rows, err = file.Mask(ctx)
		}
		for field := 0; subset.Absent != nil && field < len(subset.Stored); field++ {
			if value := subset.Absent(file, field); value != nil {
				piece.Absent = append(append(piece.Absent, make([]vector.Value, field-len(piece.Absent))...), value)
			}
		}
		return err
	})
}

func (t *table) portable(ctx context.Context, subset *Subset) (source.Scan, error) {
	p, err := NewPortable(ctx, t.name, t.schema, subset)
	if t.listing == nil {
		return p, err
	}
	p.Portion.Reader, p.Portion.Options = t.name, NewOptions(t.listing.options.All(), Settled(t)).All()
	if t.listing.Strict {
		filled := slices.DeleteFunc(slices.Clone(t.listing.Files), func(file *File) bool { return file.Size == 0 })
		p.Portion.GuessFrom = filled[:min(len(filled), guessedFrom)]
	}
	return p, err
}

// Format implements source.Table.
func (p *Portion) Format() string { return p.Name }

// Locations implements source.Table.
func (p *Portion) Locations() []string { return nil }

// Schema implements source.Table.
func (p *Portion) Schema() []types.Field { return p.Fields }

// IsPartition implements source.Table.
func (p *Portion) IsPartition(field int) bool { return slices.Contains(p.Layout.Partitions, field) }

// Statistics implements source.Table. Planning is over by the time there is such a table.
func (p *Portion) Statistics(context.Context, source.Selection) (source.Statistics, error) {
	return source.Statistics{}, nil
}

// Scan implements source.Table.
func (p *Portion) Scan(ctx context.Context, request source.Request) (source.Scan, error) {
	listing := &Listing{}
	options := NewOptions(p.Options)
	format, err := Formats.Reader(ctx, p.Reader, options, p.GuessFrom)
	if err = cmp.Or(err, listing.configure(options)); err != nil {
		return nil, err
	}
	subset, pieces := p.Layout, map[*File]Piece{}
	for _, piece := range p.Pieces {
		file := new(piece.File)
		if subset.Files, pieces[file] = append(subset.Files, file), piece; piece.Rows != nil {
			file.Mask = func(context.Context) (Mask, error) { return piece.Rows, nil }
		}
	}
	subset.Absent = func(file *File, field int) vector.Value {
		if absent := pieces[file].Absent; field < len(absent) {
			return absent[field]
		}
		return nil
	}
	listed := NewListed(p.Name, format, "", p.Fields, &subset)
	if listed.tolerance = listing.tolerance; p.Name != p.Reader { // a table format's names ignore case, whatever the session's do
		request.Settings = new(*request.Settings)
		request.Settings.CaseSensitive = false
	}
	return listed.Scan(ctx, request)
}
