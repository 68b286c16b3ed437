package exec_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/column/memory/memorytest"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/column/vector/vectortest"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/physical"
	"github.com/carbidesql/carbide/internal/plan/source"
)

type row = []vector.Value

// table is random rows, scanned in random forms. It obeys runtime filters to
// the letter, so that one which drops too much shows.
type table struct {
	source.Table
	source.Request
	columns []*expr.Column
	rows    []row
}

const splitRows = 23

func randomTable(random *rand.Rand, rows, variety int, of ...types.Type) *table {
	t := &table{rows: make([]row, rows)}
	for _, columnType := range of {
		t.columns = append(t.columns, expr.NewColumn("c", columnType, true))
		for i := range t.rows {
			t.rows[i] = append(t.rows[i], vectortest.Value(random, columnType, variety))
		}
	}
	return t
}

func (t *table) scan() *physical.Scan {
	return &physical.Scan{Node: physical.Node{Columns: t.columns}, Table: t}
}

func (t *table) Scan(_ context.Context, request source.Request) (source.Scan, error) {
	t.Request = request
	return t, nil
}

func (t *table) Splits() int { return (len(t.rows) + splitRows - 1) / splitRows }

func (t *table) NewReader() (source.Reader, error) { return t, nil }

func (t *table) Read(_ context.Context, split int, emit func(*vector.Batch) error) error {
	random := rand.New(rand.NewPCG(uint64(split), uint64(len(t.rows))))
	kept := slices.DeleteFunc(slices.Clone(t.rows[split*splitRows:min((split+1)*splitRows, len(t.rows))]), t.dropped)
	for rows := range slices.Chunk(kept, t.Settings.BatchRows) {
		account := t.Memory.Open("a batch")
		batch := &vector.Batch{Len: len(rows)}
		for c, column := range t.columns {
			values := make([]vector.Value, len(rows))
			for i := range rows {
				values[i] = rows[i][c]
			}
			batch.Columns = append(batch.Columns, vectortest.Vector(random, account, column.Type(), values))
		}
		if err := emit(batch); err != nil {
			return err
		}
		account.Close()
	}
	return nil
}

func (t *table) dropped(r row) bool {
	return slices.ContainsFunc(t.RuntimeFilters, func(filter source.RuntimeFilter) bool {
		value, v := r[expr.IndexOf(t.columns, filter.Column().ID)], vector.New(t.Memory, filter.Column().Type())
		v.AppendValue(value)
		low, high := filter.Bounds()
		return filter.Select(v, make([]uint32, 32)) == 0 ||
			low != nil && vector.CompareValues(value, low) < 0 || high != nil && vector.CompareValues(value, high) > 0
	})
}

var spillFolder string

func TestMain(m *testing.M) {
	var err error
	if spillFolder, err = os.MkdirTemp("", "spill"); err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := os.Remove(spillFolder); err != nil {
		log.Fatal("spill files were left behind: ", err)
	}
}

func runPlan(t *testing.T, random *rand.Rand, plan physical.Plan) (rows []row, err error) {
	settings := conf.Default()
	settings.BatchRows = 1 + random.IntN(30)
	if random.IntN(2) == 0 {
		settings.OperatorMemory, settings.SpillFolder = 1<<random.IntN(20), spillFolder
	}
	settings.Adaptive, settings.ShufflePartitions = random.IntN(3) > 0, 1+random.IntN(9)
	settings.AdaptiveBroadcastBytes, settings.AdvisoryBytes, settings.SkewedBytes, settings.SkewFactor = random.Int64N(300), random.Int64N(900), 1, 1
	resources := exec.Resources{Memory: memorytest.Arbiter(t), Threads: 1 + random.IntN(4)}
	_, err = exec.Run(t.Context(), plan, settings, resources, func(b *vector.Batch) error {
		for i := range b.Len {
			rows = append(rows, b.Row(i))
		}
		return nil
	})
	return rows, err
}

var negativeZero = regexp.MustCompile(`-0([,}])`)

// spell writes rows in a fixed order, and the two zeros alike.
func spell(rows []row) string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = negativeZero.ReplaceAllString(fmt.Sprintf("%#v", r), "0$1")
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func randomTypes(random *rand.Rand, n int) []types.Type {
	of := make([]types.Type, n)
	for i := range of {
		if of[i] = vectortest.Orderable[random.IntN(len(vectortest.Orderable))]; random.IntN(3) == 0 {
			of[i] = []types.Type{types.Int, types.String}[random.IntN(2)]
		}
	}
	return of
}
