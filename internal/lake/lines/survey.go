package lines

import (
	"bytes"
	"context"
	"runtime"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	headBytes = 64 << 10
	// usualCompression is how many times longer text is than its compressed file.
	usualCompression = 5
)

// Surveyor learns from the chunks that one worker reads, such as their types.
type Surveyor interface {
	// Begin is called before the chunks of each split.
	Begin(Split)
	Survey(chunk []byte) error
}

// Survey shows all of the files to one surveyor per core, and returns those.
// Their memory is gone by then.
func (f *Framing) Survey[S Surveyor](ctx context.Context, all []*files.File, newSurveyor func(*memory.Account) S) (surveyors []S, err error) {
	account := files.PlanningMemory("Schema inference")
	defer account.Close()
	defer sqlerr.Recover(&err)
	splits := f.Cut(all, runtime.GOMAXPROCS(0))
	var chunkers []*Chunker
	for range files.Workers(len(splits)) {
		surveyors, chunkers = append(surveyors, newSurveyor(account)), append(chunkers, f.NewChunker(account, nil))
	}
	return surveyors, files.Parallel(ctx, len(splits), func(worker, task int) error {
		surveyors[worker].Begin(splits[task])
		return chunkers[worker].Read(ctx, splits[task], surveyors[worker].Survey)
	})
}

// Head returns a copy of the first lines of a file, passing over blank ones at its start.
func (f *Framing) Head(ctx context.Context, file *files.File) (head []byte, err error) {
	err = f.peek(ctx, Whole(file), func(chunk []byte) error {
		for end := lineEnd(chunk, 0); end > 0; end = lineEnd(chunk, 0) {
			if !Blank(chunk[:end]) {
				head = bytes.Clone(chunk)
				return ErrEnough
			}
			chunk = chunk[end:]
		}
		return nil
	})
	return head, err
}

// Tail returns a copy of the last lines of a file, or none if it can only be read from its start.
func (f *Framing) Tail(ctx context.Context, file *files.File) (tail []byte, err error) {
	if lines := (Framing{Charset: f.Charset, RecordEnd: f.RecordEnd}); lines.splits(file) {
		err = lines.peek(ctx, Split{file, max(file.Size-overrun, 0), file.Size}, func(chunk []byte) error {
			tail = append(tail, chunk...)
			return nil
		})
	}
	return tail, err
}

func (f Framing) peek(ctx context.Context, split Split, use func(chunk []byte) error) (err error) {
	account := files.PlanningMemory("Reading " + split.File.Path)
	defer account.Close()
	defer sqlerr.Recover(&err)
	f.Sizes = Sizes{Chunk: headBytes}
	return f.NewChunker(account, nil).Read(ctx, split, use)
}

// Blank reports whether a line has only spaces and control characters.
func Blank(line []byte) bool {
	for _, c := range line {
		if c > ' ' {
			return false
		}
	}
	return true
}

// Estimate guesses the rows from the length of the first lines.
func (f Framing) Estimate(ctx context.Context, subset *files.Subset) (source.Statistics, error) {
	f.Records, f.Exact = nil, false // its lines are enough to go by
	head, err := f.Head(ctx, subset.Files[0])
	if err != nil {
		return source.Statistics{}, err
	}
	lines := max(bytes.Count(head, []byte{'\n'}), bytes.Count(head, []byte{'\r'}), 1)
	size := float64(subset.Size())
	if decompressorOf(subset.Files[0]) != nil {
		size *= usualCompression
	}
	return source.Statistics{Rows: max(size*float64(lines)/float64(max(len(head), 1)), 1)}, nil
}
