package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/function"
)

// Each aggregate has to survive its state being saved, sent and merged.
func TestAggregatesMergeAcrossTasks(t *testing.T) {
	s, workers := distributed(t)
	for _, name := range function.Names() {
		definition := function.Lookup(name)
		for _, example := range definition.Examples {
			call, rows, ok := strings.Cut(example.SQL, " FROM VALUES ")
			if definition.BindAggregate == nil || !ok || strings.Contains(rows, "GROUP BY") {
				continue
			}
			// Only one task has rows, so that their order is the example's.
			sql := fmt.Sprintf("SELECT CAST((SELECT %s FROM (SELECT /*+ BROADCAST(given) */ given.* FROM range(12) r, (SELECT * FROM VALUES %s) given WHERE hash(r.id) = hash(7L))) AS STRING)", call, rows)
			before := workers.attempts.Load()
			if got, err := s.Try(sql); err != nil || !slices.Equal(got, []string{example.Want}) || workers.attempts.Load() == before {
				t.Errorf("%s = %q, %v in %d tasks; want %q", example.SQL, got, err, workers.attempts.Load()-before, example.Want)
			}
		}
	}
}

// A call that could not be bound again in a task would bring every row to the coordinator.
func TestScalarCallsRunInTasks(t *testing.T) {
	s, workers := distributed(t, "SET spark.sql.optimizer.excludedRules = *")
	for _, name := range function.Names() {
		definition := function.Lookup(name)
		for _, example := range definition.Examples {
			if definition.BindScalar == nil || definition.Name != name {
				continue
			}
			sql := "SELECT max(CAST((" + example.SQL + ") AS STRING)) FROM range(12)"
			workers.planned.Store(0)
			if got, err := s.Try(sql); err != nil && strings.Contains(err.Error(), "NONDETERMINISTIC") {
				continue
			} else if err != nil || !slices.Equal(got, []string{example.Want}) || workers.planned.Load() == 0 {
				t.Errorf("%s = %q, %v, with %d aggregations in tasks; want %q", example.SQL, got, err, workers.planned.Load(), example.Want)
			}
		}
	}
}
