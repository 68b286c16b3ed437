package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/insight/explain"
	"github.com/carbidesql/carbide/internal/insight/history"
	"github.com/carbidesql/carbide/internal/metrics"
)

const (
	boxWidth, boxHeight           = 290, 74
	gapX, gapY                    = 24, 18
	boxCharacters, nameCharacters = 44, 25
)

// graph is a plan laid out from the top. Each operator's longest input is right below it.
type graph struct {
	Boxes         []box
	Edges         []string
	Width, Height int
}

type box struct {
	X, Y, column, row int
	parent            int
	Name, Time, Tip   string
	Detail, Figures   string
	// Bar is the width of its share of the time.
	Bar     float64
	Spilled bool
}

func newGraph(root *history.Operator, elapsed float64) *graph {
	if root == nil {
		return nil
	}
	g := &graph{}
	g.Boxes, _, _ = layOut(root, elapsed)
	for i := range g.Boxes {
		b := &g.Boxes[i]
		b.X, b.Y = b.column*(boxWidth+gapX)+1, b.row*(boxHeight+gapY)+1
		g.Width, g.Height = max(g.Width, b.X+boxWidth+1), max(g.Height, b.Y+boxHeight+1)
		if above := g.Boxes[b.parent]; i > 0 {
			g.Edges = append(g.Edges, fmt.Sprintf("M%d %dv%dH%dv%d", b.X+boxWidth/2, b.Y, -gapY/2, above.X+boxWidth/2, -gapY/2))
		}
	}
	return g
}

// layOut returns a subtree's boxes, its own first, and each row's first and last column.
func layOut(op *history.Operator, elapsed float64) (boxes []box, left, right []int) {
	type subtree struct {
		boxes       []box
		left, right []int
	}
	var inputs []subtree
	for _, input := range op.Inputs {
		if input.Name == "BroadcastExchange" { // which the join's name implies
			input = input.Inputs[0]
		}
		var below subtree
		below.boxes, below.left, below.right = layOut(input, elapsed)
		inputs = append(inputs, below)
	}
	slices.SortStableFunc(inputs, func(a, b subtree) int { return len(b.left) - len(a.left) })
	boxes, left, right = []box{newBox(op, elapsed)}, []int{0}, []int{0}
	for _, input := range inputs {
		shift, first := 0, len(boxes)
		for row := range min(len(input.left), len(right)-1) {
			shift = max(shift, right[row+1]+1-input.left[row])
		}
		for row := range input.left {
			if row+1 == len(left) {
				left, right = append(left, input.left[row]+shift), append(right, 0)
			}
			right[row+1] = input.right[row] + shift
		}
		for i, b := range input.boxes {
			b.column, b.row, b.parent = b.column+shift, b.row+1, min(i, 1)*(b.parent+first)
			boxes = append(boxes, b)
		}
	}
	return boxes, left, right
}

func newBox(op *history.Operator, elapsed float64) box {
	counted := func(c metrics.Counter) int64 { return op.Counters[c.String()] }
	line, size := explain.WithoutIDs(op.Line), metrics.Bytes.Format
	b := box{Name: shorten(strings.Replace(op.Name, "Scan parquet ", "Scan ", 1), nameCharacters), Time: seconds(op.Seconds), Tip: line, Bar: boxWidth * min(op.Seconds/max(elapsed, 1e-9), 1)}
	b.Detail = strings.TrimSpace(strings.TrimPrefix(line, op.Name))
	if whole := max(op.Counters[history.TableBytes], counted(metrics.BytesOnDisk)); whole > 0 {
		b.Detail = "read " + size(counted(metrics.BytesRead)) + " of " + size(whole) + " on disk"
	}
	b.Figures = "rows: " + metrics.Count.Format(counted(metrics.OutputRows))
	if b.Spilled = counted(metrics.SpilledBytes) > 0; b.Spilled {
		b.Figures += " · spilled " + size(counted(metrics.SpilledBytes))
	} else if peak := counted(metrics.PeakMemory); peak >= 1<<20 {
		b.Figures += " · peak " + size(peak)
	}
	if runes := []rune(b.Detail); len(runes) > boxCharacters {
		b.Detail = string(runes[:boxCharacters-1]) + "…"
	}
	return b
}

// shorten leaves out the middle, since a path's end says most.
func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most*2/5]) + "…" + string(runes[len(runes)-most*3/5:])
	}
	return text
}
