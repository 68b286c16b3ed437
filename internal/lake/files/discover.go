package files

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/memory"
	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/function"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// planningBudget limits what one step of planning holds, such as an inference.
const planningBudget = 4 << 30

// PlanningMemory opens an account for work that is done before a query has one.
func PlanningMemory(name string) *memory.Account {
	return memory.NewArbiter(planningBudget).Open(name)
}

// folder is a folder that holds files, and what its path says about them.
type folder struct {
	path string
	// base is where the table would begin: the folder above the first name=value.
	base       string
	names, raw []string
	values     []vector.Value
	contents   contents
}

// partitioning is a table's files, and the columns that their folders add.
type partitioning struct {
	files    []*File
	columns  []types.Field
	folders  []*folder
	folderOf []int // for each file
	// deferred means that the files are only a sample, and the folders have to be listed.
	deferred bool
}

// completed returns the partitioning of deferred folders that have all been listed.
func completed(folders []*folder, columns []types.Field) *partitioning {
	p := &partitioning{columns: columns}
	for _, f := range folders {
		p.add(f, f.contents.files)
	}
	return p
}

// discover finds the partition columns, which take their types from schema if it has them.
func (l *Listing) discover(schema []types.Field, settings *conf.Settings) (*partitioning, error) {
	if l.registered != nil {
		return l.registered, l.registered.resolve(schema, true, settings)
	}
	if l.recursive {
		return &partitioning{files: l.Files}, nil
	}
	byPath := map[string]*folder{}
	var all []*folder
	for _, path := range l.deferred {
		byPath[path] = l.parseFolder(path)
		all = append(all, byPath[path])
	}
	for _, file := range l.Files {
		if path := objstore.Dir(file.Path); byPath[path] == nil {
			byPath[path] = l.parseFolder(path)
			all = append(all, byPath[path])
		}
	}
	first := slices.IndexFunc(all, func(f *folder) bool { return f.names != nil })
	if first < 0 {
		nested := func(file *File) bool { return !l.Strict && !l.roots[objstore.Dir(file.Path)] }
		return &partitioning{files: slices.DeleteFunc(slices.Clone(l.Files), nested)}, nil
	}
	p, places := &partitioning{deferred: l.deferred != nil}, map[*folder]int{}
	for _, f := range all {
		if err := l.checkLayout(all[first], f); err != nil {
			return nil, err
		}
		if f.names != nil {
			places[f], p.folders = len(p.folders), append(p.folders, f)
			f.values = make([]vector.Value, len(f.names))
		}
	}
	for _, file := range l.Files {
		if f := byPath[objstore.Dir(file.Path)]; f.names != nil {
			file.Partition = f.values
			p.files, p.folderOf = append(p.files, file), append(p.folderOf, places[f])
		}
	}
	return p, p.resolve(schema, l.infersTypes, settings)
}

// resolve works out the partition columns, and each folder's values.
func (p *partitioning) resolve(schema []types.Field, infersTypes bool, settings *conf.Settings) error {
	if len(p.folders) == 0 {
		return nil
	}
	for i, name := range p.folders[0].names {
		column := types.Field{Name: name, Type: types.Null, Nullable: true}
		if given := fieldNamed(schema, name, settings); given >= 0 {
			column.Name, column.Type, column.Metadata = schema[given].Name, schema[given].Type, schema[given].Metadata
		} else if !infersTypes {
			column.Type = types.String
		} else {
			for _, f := range p.folders {
				column.Type = widenPartitionType(column.Type, inferPartitionType(f.raw[i]))
			}
		}
		if err := p.convert(i, column, settings); err != nil {
			return err
		}
		p.columns = append(p.columns, column)
	}
	return checkNames(p.columns, settings)
}

// parseFolder reads the lowest run of name=value folders below the table's base.
func (l *Listing) parseFolder(path string) *folder {
	f := &folder{path: path, base: path}
	for ; path != l.basePath && (l.basePath != "" || !l.roots[path]) && path != objstore.Dir(path); path = objstore.Dir(path) {
		if name, value, _ := strings.Cut(filepath.Base(path), "="); name != "" && name != filepath.Base(path) {
			f.names, f.raw, f.base = append(f.names, unescape(name)), append(f.raw, value), objstore.Dir(path)
		} else if f.names != nil {
			break
		}
	}
	slices.Reverse(f.names)
	slices.Reverse(f.raw)
	return f
}

func (l *Listing) checkLayout(first, other *folder) error {
	switch {
	case other.names == nil && l.skipsStrays:
		return nil
	case other.base != first.base:
		return sqlerr.ConflictingDirectories.New("The folders %s and %s belong to tables that begin in different places. "+
			"Read them apart, or set the option `basePath` to the table's folder.", first.path, other.path)
	case other.names == nil && l.Strict:
		return sqlerr.ConflictingDirectories.New("%s holds both files and partition folders such as %s.", other.path, first.path)
	case other.names != nil && !slices.EqualFunc(first.names, other.names, strings.EqualFold):
		return sqlerr.ConflictingPartitionNames.New("%s is partitioned by (%s), but %s by (%s).",
			first.path, strings.Join(first.names, ", "), other.path, strings.Join(other.names, ", "))
	default:
		return nil
	}
}

// convert works out the value of one partition column for every folder.
func (p *partitioning) convert(place int, column types.Field, settings *conf.Settings) (err error) {
	if column.Type.Kind == types.NullKind {
		return nil
	}
	account := PlanningMemory("Partition discovery")
	defer account.Close()
	defer sqlerr.Recover(&err)
	texts := vector.NewBatch(account, []types.Type{types.String})
	texts.Reset(len(p.folders))
	for row, f := range p.folders {
		if f.raw[place] == defaultPartition {
			texts.Columns[0].SetNull(row)
		} else {
			texts.Columns[0].SetBytes(row, []byte(unescape(f.raw[place])))
		}
	}
	values := texts
	if column.Type.Kind != types.StringKind {
		cast, err := function.BindCast(types.String, column.Type, true, settings)
		if err != nil {
			return err
		}
		text := expr.NewColumn(column.Name, types.String, true)
		projection, err := eval.NewProjection(account, []*expr.Column{text}, []expr.Expr{&expr.Call{Function: cast, Args: []expr.Expr{text}}})
		if err != nil {
			return err
		}
		if values, err = projection.Eval(texts); err != nil {
			return err
		}
	}
	for row, f := range p.folders {
		if f.values[place] = values.Columns[0].Get(row); f.values[place] == nil && f.raw[place] != defaultPartition {
			return sqlerr.InvalidPartitionValue.New("The partition column `%s` is %s, which the value '%s' in %s is not.",
				column.Name, column.Type.SQL(), unescape(f.raw[place]), f.path)
		}
	}
	return nil
}

// fieldNamed returns the place of a field, or -1.
func fieldNamed(fields []types.Field, name string, settings *conf.Settings) int {
	return slices.IndexFunc(fields, func(f types.Field) bool {
		return f.Name == name || !settings.CaseSensitive && strings.EqualFold(f.Name, name)
	})
}

// checkNames refuses two fields of one name, at any depth.
func checkNames(fields []types.Field, settings *conf.Settings) error {
	seen := make(map[string]bool, len(fields))
	for _, field := range fields {
		name := field.Name
		if !settings.CaseSensitive {
			name = strings.ToLower(name)
		}
		if seen[name] {
			return sqlerr.ColumnAlreadyExists.New("There are two columns named `%s`. Rename one of them.", field.Name)
		}
		seen[name] = true
		if err := checkNames(field.Type.Fields, settings); err != nil {
			return err
		}
	}
	return nil
}
