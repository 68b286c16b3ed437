package iceberg

import (
	"maps"
	"slices"

	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/logged"
)

// lastAdded stands for the schema, spec or order that a commit has just added, whose id is the server's to choose.
const lastAdded = -1

// difference returns what a REST catalog must check, and then do, to make next of base, which is nil for a new table.
func difference(base, next *spec.Metadata) (requirements, updates []object) {
	update := func(action string, fields object) {
		fields["action"], updates = action, append(updates, fields)
	}
	require := func(kind string, fields object) {
		fields["type"], requirements = "assert-"+kind, append(requirements, fields)
	}
	if base == nil {
		require("create", object{})
		update("assign-uuid", object{"uuid": next.UUID})
		base, require = &spec.Metadata{SchemaID: lastAdded, SpecID: lastAdded, OrderID: lastAdded}, func(string, object) {}
	}
	if require("table-uuid", object{"uuid": base.UUID}); next.FormatVersion != base.FormatVersion {
		update("upgrade-format-version", object{"format-version": next.FormatVersion})
	}
	if id := next.SchemaID; id != base.SchemaID {
		require("current-schema-id", object{"current-schema-id": base.SchemaID})
		require("last-assigned-field-id", object{"last-assigned-field-id": base.LastColumnID})
		if base.Schema(id) == nil {
			update("add-schema", object{"schema": next.Schema(id), "last-column-id": next.LastColumnID})
			id = lastAdded
		}
		update("set-current-schema", object{"schema-id": id})
	}
	if id := next.SpecID; id != base.SpecID {
		require("default-spec-id", object{"default-spec-id": base.SpecID})
		require("last-assigned-partition-id", object{"last-assigned-partition-id": base.LastPartitionID})
		if base.Spec(id) == nil {
			update("add-spec", object{"spec": next.Spec(id)})
			id = lastAdded
		}
		update("set-default-spec", object{"spec-id": id})
	}
	if id := next.OrderID; id != base.OrderID {
		if require("default-sort-order-id", object{"default-sort-order-id": base.OrderID}); base.Order(id) == nil {
			update("add-sort-order", object{"sort-order": next.Order(id)})
			id = lastAdded
		}
		update("set-default-sort-order", object{"sort-order-id": id})
	}
	if next.Location != base.Location {
		update("set-location", object{"location": next.Location})
	}
	set, unset := maps.Clone(next.Properties), []string{}
	for key, value := range base.Properties {
		if now, kept := next.Properties[key]; !kept {
			unset = append(unset, key)
		} else if now == value {
			delete(set, key)
		}
	}
	if len(set) > 0 {
		update("set-properties", object{"updates": set})
	}
	if len(unset) > 0 {
		update("remove-properties", object{"removals": unset})
	}
	expired := map[int64]bool{}
	for _, snapshot := range base.Snapshots {
		expired[snapshot.ID] = true
	}
	for _, snapshot := range next.Snapshots {
		if !expired[snapshot.ID] {
			update("add-snapshot", object{"snapshot": snapshot})
		}
		delete(expired, snapshot.ID)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(base.Refs)), maps.Keys(next.Refs))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was, existed := base.Refs[name]
		now, exists := next.Refs[name]
		if was != now || len(expired) > 0 {
			require("ref-snapshot-id", object{"ref": name, "snapshot-id": logged.IfValid(was.SnapshotID, existed)})
		}
		if !exists {
			update("remove-snapshot-ref", object{"ref-name": name})
		} else if was != now {
			fields := object{"ref-name": name, "type": now.Type, "snapshot-id": now.SnapshotID}
			for key, limit := range map[string]int64{"min-snapshots-to-keep": int64(now.LeastSnapshots), "max-snapshot-age-ms": now.MostSnapshotAge, "max-ref-age-ms": now.MostAge} {
				if limit != 0 {
					fields[key] = limit
				}
			}
			update("set-snapshot-ref", fields)
		}
	}
	if len(expired) > 0 {
		update("remove-snapshots", object{"snapshot-ids": slices.Sorted(maps.Keys(expired))})
	}
	return requirements, updates
}
