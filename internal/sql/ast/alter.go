package ast

import "github.com/carbidesql/carbide/internal/column/types"

// AlterTable changes a table or, if View is set, a view.
type AlterTable struct {
	command
	Name   []string
	View   bool
	Change TableChange
}

// TableChange is what follows the name in ALTER TABLE or ALTER VIEW.
type TableChange interface{ isChange() }

type change struct{}

func (change) isChange() {}

// RenameTable is RENAME TO.
type RenameTable struct {
	change
	To []string
}

// ChangeProperties is SET or UNSET TBLPROPERTIES.
type ChangeProperties struct {
	change
	Set      map[string]string
	Unset    []string
	IfExists bool
}

// SetComment is COMMENT ON TABLE. Nil removes the comment.
type SetComment struct {
	change
	Comment *string
}

// SetOptions is SET SERDEPROPERTIES.
type SetOptions struct {
	change
	Options map[string]string
}

// SetLocation points the table, or one partition, at other files.
type SetLocation struct {
	change
	Partition PartitionSpec
	Location  string
}

// SetClustering is CLUSTER BY. It has no columns for NONE.
type SetClustering struct {
	change
	Columns []string
}

// ColumnPlace is FIRST, or AFTER a column. The zero value says neither.
type ColumnPlace struct {
	First bool
	After string
}

// NewColumn is a column to add, inside the struct at Parent if that is not empty.
type NewColumn struct {
	ColumnDefinition
	Parent []string
	Place  ColumnPlace
}

// AddColumns is ADD COLUMNS, or REPLACE COLUMNS.
type AddColumns struct {
	change
	Columns []NewColumn
	Replace bool
}

// RemoveColumns is DROP COLUMNS.
type RemoveColumns struct {
	change
	Columns  [][]string
	IfExists bool
}

// RenameColumn is RENAME COLUMN.
type RenameColumn struct {
	change
	Column []string
	To     string
}

// ColumnChange changes what it has a value for.
type ColumnChange struct {
	Column      []string
	Type        *types.Type
	Comment     *string
	Nullable    *bool
	Place       ColumnPlace
	Default     *Written
	DropDefault bool
}

// AlterColumns is ALTER COLUMN or CHANGE COLUMN.
type AlterColumns struct {
	change
	Changes []ColumnChange
}

// AddConstraint is ADD CONSTRAINT.
type AddConstraint struct {
	change
	Constraint
}

// DropConstraint is DROP CONSTRAINT.
type DropConstraint struct {
	change
	Name     string
	IfExists bool
}

// AddPartitions registers partitions. Each has a location, which is empty for the usual folder.
type AddPartitions struct {
	change
	Partitions  []PartitionSpec
	Locations   []string
	IfNotExists bool
}

// DropPartitions is DROP PARTITION.
type DropPartitions struct {
	change
	Partitions []PartitionSpec
	IfExists   bool
}

// RenamePartition is PARTITION (...) RENAME TO PARTITION (...).
type RenamePartition struct {
	change
	From, To PartitionSpec
}

// RepairPartitions is RECOVER PARTITIONS or MSCK REPAIR TABLE.
type RepairPartitions struct {
	change
	Add, Drop bool
}

// ReplaceQuery is ALTER VIEW ... AS.
type ReplaceQuery struct {
	change
	Query Relation
	SQL   string
}

// SetBinding is ALTER VIEW ... WITH SCHEMA.
type SetBinding struct {
	change
	Binding SchemaBinding
}
