package session

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// mostSpelledAside is the size of the largest batch that is copied to be spelled on another core.
const mostSpelledAside = 1 << 20

// Spell runs the query and emits, in order, the text that spell makes of each batch. It calls spell on every core.
func (q *Query) Spell(ctx context.Context, spell func(*vector.Batch) []byte, emit func([]byte) error) error {
	account := q.Memory().Open("the result")
	defer account.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var helpers errgroup.Group
	var refused error
	turns := make(chan chan []byte, 2*q.engine.resources.Threads)
	helpers.Go(func() error {
		for turn := range turns {
			text, spelled := <-turn
			if !spelled {
				refused = cmp.Or(refused, errors.New("a batch could not be spelled"))
			} else if refused == nil {
				refused = emit(text)
			}
			if refused != nil {
				cancel()
			}
		}
		return nil
	})
	_, err := q.Run(ctx, func(batch *vector.Batch) error {
		turn := make(chan []byte, 1)
		if batch.Size() > mostSpelledAside {
			turn <- spell(batch)
		} else {
			copied := vector.NewBatch(account, expr.Types(q.analyzed.Output()))
			copied.Append(batch, nil)
			helpers.Go(func() (err error) {
				defer close(turn)
				defer sqlerr.Recover(&err)
				defer copied.Free()
				turn <- spell(copied)
				return nil
			})
		}
		turns <- turn
		return nil
	})
	close(turns)
	return cmp.Or(helpers.Wait(), refused, err)
}
