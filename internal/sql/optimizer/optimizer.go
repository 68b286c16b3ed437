// Package optimizer rewrites a logical plan into a faster one with the same rows.
package optimizer

import (
	"context"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/plan/logical"
)

// Optimize rewrites a decorrelated plan.
func Optimize(_ context.Context, plan logical.Plan, _ *conf.Settings) (logical.Plan, error) {
	return plan, nil
}
