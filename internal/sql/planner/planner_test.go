package planner_test

import (
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/carbidesql/carbide/internal/insight/explain"
	"github.com/carbidesql/carbide/internal/sql/plantest"
)

// TestPlans checks the plans in testdata, which -rewrite regenerates.
func TestPlans(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			settings := plantest.Without()
			d.MaybeScanArgs(t, "without", &settings.ExcludedRules)
			_, plan, err := plantest.Plan(t, plantest.Shop().Analyze(t, d.Input, settings), settings)
			if err != nil {
				t.Fatal(err)
			}
			return plantest.Tidy(explain.Printer{}.Simple(plan))
		})
	})
}
