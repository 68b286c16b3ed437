package files

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Workers returns how many goroutines Parallel uses for so many tasks.
func Workers(tasks int) int { return min(runtime.GOMAXPROCS(0), tasks) }

// Parallel runs tasks on every core while a query is being planned, in order of
// their numbers. The first error or panic stops the rest and is the result.
func Parallel(ctx context.Context, tasks int, run func(worker, task int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for worker := range Workers(tasks) {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			for task := int(taken.Add(1)) - 1; task < tasks && err == nil; task = int(taken.Add(1)) - 1 {
				if err = ctx.Err(); err == nil {
					err = run(worker, task)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// Each does something to the metadata of every file, as EachAt would.
func Each(ctx context.Context, list []*File, run func(i int) error) error {
	if len(list) == 0 {
		return nil
	}
	return EachAt(ctx, list[0].Path, len(list), run)
}

// EachAt runs tasks that read near a path: on every core, or for an object store on many more goroutines, which mostly wait.
func EachAt(ctx context.Context, path string, tasks int, run func(task int) error) error {
	if objstore.IsRemote(path) {
		return objstore.Each(ctx, tasks, func(_ context.Context, task int) error { return run(task) })
	}
	return Parallel(ctx, tasks, func(_, task int) error { return run(task) })
}
