package delta

import (
	"context"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Conversion describes Parquet files that are to become a table.
type Conversion struct {
	// Files and Columns, which may be nil, are what a catalog knows. Else they are all that the folder has.
	Files        *files.Listing
	Columns      []types.Field
	Partitions   []types.Field
	Properties   map[string]string
	Comment      *string
	NoStatistics bool
}

// dataFiles lists what readers of plain files would find below a table's folder.
func dataFiles(ctx context.Context, log *deltalog.Log) (list []*files.File, _ error) {
	objects, err := log.Store.Walk(ctx, log.Root, func(name string) bool { return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") })
	if err != nil {
		return nil, sqlerr.FailedReadFile.New("Cannot list %s: %w.", log.Root, err)
	}
	for _, object := range objects {
		list = append(list, files.Stored(log.Store, object))
	}
	return list, nil
}

// HasData reports whether there are files at a location that VACUUM would take for a table's own.
func HasData(ctx context.Context, stores objstore.Stores, location string) (bool, error) {
	log, err := deltalog.Open(stores, location)
	if err != nil {
		return false, err
	}
	list, err := dataFiles(ctx, log)
	return len(list) > 0, err
}

// Convert gives a folder of Parquet files a log, unless it has one. No file is moved or changed.
func Convert(ctx context.Context, location string, from Conversion, settings *conf.Settings) error {
	t, err := Begin(ctx, location, files.Options{}, settings)
	if err != nil || t.Exists() {
		return err
	}
	var list []*files.File
	if from.Files != nil {
		list = slices.Clone(from.Files.Files)
	} else if list, err = dataFiles(ctx, t.base.Log); err != nil {
		return err
	}
	list = slices.DeleteFunc(list, func(file *files.File) bool { return file.Size == 0 })
	if err := t.defineAs(ctx, list, from); err != nil {
		return err
	}
	var indexed []leaf
	if !from.NoStatistics {
		indexed = t.layout.indexed(nil)
	}
	t.added = make([]*deltalog.Add, len(list))
	err = files.Each(ctx, list, func(i int) error {
		name := strings.TrimPrefix(list[i].Path, t.base.Root+"/")
		values, err := valuesInPath(name, from.Partitions)
		if err != nil {
			return err
		}
		contents, err := parquet.Inspect(ctx, list[i])
		if err == nil {
			t.added[i] = &deltalog.Add{
				Path: deltalog.URI(name), PartitionValues: values, Size: list[i].Size, ModificationTime: list[i].Modified.UnixMilli(),
				Stats: describeFile(contents, indexed, false),
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if _, err := t.setOf(t.added); err != nil { // a folder's value may not be of its column's type
		return err
	}
	parameters := map[string]string{
		"numFiles": strconv.Itoa(len(list)), "partitionedBy": JSONList(t.PartitionBy()), "collectStats": strconv.FormatBool(!from.NoStatistics), "sourceFormat": "parquet",
	}
	t.progress = nil
	_, err = t.publish(ctx, source.Summary{Operation: "CONVERT", Parameters: parameters}, metricPairs(map[string]int64{"numConvertedFiles": int64(len(list))}))
	return err
}

// defineAs takes the columns of all the files, then the partition columns.
func (t *Transaction) defineAs(ctx context.Context, list []*files.File, from Conversion) error {
	schema, partitions := from.Columns, from.Partitions
	if len(list) > 0 && schema == nil {
		format, err := parquet.New(files.NewOptions(map[string]string{"mergeSchema": "true"}))
		if err != nil {
			return err
		}
		if schema, err = format.Infer(ctx, list, t.settings); err != nil {
			return err
		}
	} else if schema == nil {
		return sqlerr.UnableToInferSchema.New("There are no Parquet files in %s to convert.", t.base.Root)
	}
	definition := Definition{Properties: map[string]string{}}
	if maps.Copy(definition.Properties, from.Properties); from.Comment != nil {
		definition.Comment = *from.Comment
	}
	if t.settings.Delta[conf.DeltaDefaults+"columnMapping.mode"]+from.Properties[deltalog.MappingMode.Key] != "" {
		definition.Properties[deltalog.MappingMode.Key] = "none" // the files have their own names
	}
	for _, field := range schema {
		if fieldNamed(partitions, field.Name) < 0 {
			column := source.Column{Field: field}
			column.Default, _ = field.Meta(types.DefaultKey)
			definition.Columns = append(definition.Columns, column)
		}
	}
	for _, field := range files.AsNullable(partitions) {
		definition.Columns, definition.PartitionBy = append(definition.Columns, source.Column{Field: field}), append(definition.PartitionBy, field.Name)
	}
	return t.Define(definition)
}

// valuesInPath reads the folders name=value above a file.
func valuesInPath(file string, partitions []types.Field) (values deltalog.Pairs, _ error) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	matches := true
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if name, value, ok := strings.Cut(folder, "="); ok {
			if matches = matches && len(values) < len(partitions) && strings.EqualFold(unescape(name), partitions[len(values)].Name); !matches {
				break
			}
			pair := deltalog.Pair{Key: partitions[len(values)].Name, Null: value == "__HIVE_DEFAULT_PARTITION__"}
			if !pair.Null {
				pair.Value = unescape(value)
			}
			values = append(values, pair)
		}
	}
	if !matches || len(values) < len(partitions) {
		return nil, sqlerr.DeltaConvertPartitions.New("The folders of %s are not those of the partition columns %s. Name them all, in order, in PARTITIONED BY.",
			file, types.Struct(partitions...).SQL())
	}
	return values, nil
}
