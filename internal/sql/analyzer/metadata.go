package analyzer

import (
	"errors"
	"slices"

	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/logical"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// metadataName is the hidden column that tells which file a row is from.
const metadataName = "_metadata"

// needsMetadata unwinds an analysis that has met a use of that column, for it
// to begin again. So the scans of all other queries are spared it.
type needsMetadata struct{}

// noteMetadata is called for a name that nothing else explains.
func (a *analyzer) noteMetadata(parts ...string) {
	if !a.withMetadata && slices.ContainsFunc(parts, func(part string) bool { return a.sameName(part, metadataName) }) {
		panic(needsMetadata{})
	}
}

// scanOf reads a table, with its hidden column if the query uses one.
func (a *analyzer) scanOf(at placed, table source.Table) *relation {
	a.scanned = append(a.scanned, table)
	described, ok := table.(source.Described)
	if !ok || !a.withMetadata {
		return scan(table)
	}
	all := scan(described.WithMetadata())
	own, about := all.fields[:len(table.Schema())], all.fields[len(table.Schema()):]
	metadata := define(metadataName, a.structOf(at, mapSlice(about, labelledField)))
	items := append(expr.PassOn(all.plan.Output()[:len(own)]), metadata)
	return &relation{plan: &logical.Project{Input: all.plan, Items: items}, fields: append(slices.Clip(own), field{column: metadata.Column, hidden: true})}
}

// advise adds to an error about columns what the query's tables have to say about their files.
func (a *analyzer) advise(err error) error {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if ok && slices.Contains([]*sqlerr.Class{sqlerr.UnresolvedColumn, sqlerr.AliasCountMismatch, sqlerr.InsertTooFewColumns}, cause.Class) {
		return sqlerr.Amend(err, source.AdviceOn(a.ctx, a.scanned...))
	}
	return err
}

func isMetadata(f field) bool { return f.hidden && f.column.Name == metadataName }

// keepMetadata lets a table that has been renamed still show the hidden column of what it was made from.
func keepMetadata(result, from *relation, qualifier string) *relation {
	if i := slices.IndexFunc(from.fields, isMetadata); i >= 0 && expr.IndexOf(result.plan.Output(), from.fields[i].column.ID) >= 0 {
		result.fields = append(result.fields, field{column: from.fields[i].column, qualifier: qualifier, hidden: true})
	}
	return result
}
