package delta

import (
	"encoding/json/v2"
	"maps"
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// identity numbers the rows of one transaction.
type identity struct {
	start, step int64
	allowsOwn   bool

	mutex sync.Mutex
	// mark is the last value handed out, by any transaction, or nil.
	mark  *int64
	moved bool
}

// NewIdentity describes a column to be created, whose step is not 0.
func NewIdentity(start, step int64, allowsOwn bool) source.Identity {
	return &identity{start: start, step: step, allowsOwn: allowsOwn}
}

func (id *identity) AllowsOwn() bool { return id.allowsOwn }

func (id *identity) Fill(values []int64) error {
	if len(values) == 0 {
		return nil
	}
	id.mutex.Lock()
	defer id.mutex.Unlock()
	first, step := big.NewInt(id.start), big.NewInt(id.step)
	if id.mark != nil {
		first.Add(big.NewInt(*id.mark), step)
	}
	last := new(big.Int).Mul(step, big.NewInt(int64(len(values)-1)))
	if !last.Add(last, first).IsInt64() {
		return sqlerr.ArithmeticOverflow.New("An identity column has run out of values.")
	}
	for i := range values {
		values[i] = first.Int64() + int64(i)*id.step
	}
	id.mark, id.moved = new(last.Int64()), true
	return nil
}

// columns returns the declared columns, with a fresh state for each identity.
func (l *layout) columns() []source.Column {
	columns := make([]source.Column, len(l.declared))
	for i, plain := range mapFields(l.declared, withoutOwnMeta) {
		field, column := l.declared[i], &columns[i]
		column.Field = plain
		column.Default, _ = field.Meta(types.DefaultKey)
		column.Generated, _ = field.Meta(generatedKey)
		if step, ok := field.MetaAs[int64](identityStepKey); ok {
			id := &identity{step: step}
			id.start, _ = field.MetaAs[int64](identityStartKey)
			id.allowsOwn, _ = field.MetaAs[bool](identityOwnKey)
			id.mark, _ = field.MetaAs[*int64](identityMarkKey)
			column.Identity = id
		}
	}
	return columns
}

// declare is the inverse of columns, for a new column.
func declare(column source.Column) types.Field {
	field := mapFields([]types.Field{column.Field}, withoutOwnMeta)[0]
	if field.Type.HasLengths() {
		field = field.WithMeta(types.DeclaredTypeKey, field.Type.String())
		field.Type = field.Type.WithoutLengths()
	}
	if field = field.WithoutMeta(types.DefaultKey); column.Default != "" {
		field = field.WithMeta(types.DefaultKey, column.Default)
	}
	if column.Generated != "" {
		field = field.WithMeta(generatedKey, column.Generated)
	}
	if id, ok := column.Identity.(*identity); ok {
		field = field.WithMeta(identityStartKey, id.start).WithMeta(identityStepKey, id.step).WithMeta(identityOwnKey, id.allowsOwn)
	}
	return field
}

// checks returns the constraints, and the invariants of fields.
func (l *layout) checks() (checks []source.Check) {
	for _, key := range slices.Sorted(maps.Keys(l.Configuration)) {
		if name, ok := strings.CutPrefix(key, deltalog.ConstraintPrefix); ok {
			checks = append(checks, source.Check{Name: name, SQL: l.Configuration[key]})
		}
	}
	anyField(l.declared, func(f types.Field) bool {
		if described, ok := f.Meta(invariantKey); ok {
			var invariant struct {
				Outer struct {
					SQL string `json:"expression"`
				} `json:"expression"`
			}
			_ = json.Unmarshal([]byte(described), &invariant) // empty SQL then refuses every write
			checks = append(checks, source.Check{Name: "invariant of " + f.Name, SQL: invariant.Outer.SQL})
		}
		return false
	})
	return checks
}
