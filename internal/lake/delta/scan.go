package delta

import (
	"context"
	"slices"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/parquet"
	"github.com/carbidesql/carbide/internal/metrics"
	"github.com/carbidesql/carbide/internal/plan/expr"
	"github.com/carbidesql/carbide/internal/plan/source"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// fileSet is some files that a log names, as a table.
type fileSet struct {
	*layout
	log    *deltalog.Log
	adds   []*deltalog.Add
	schema []types.Field
	all    files.Subset
	listed files.Listed
	format files.Format
	// remasked is set if a file has other rows than its Add says.
	remasked bool
	// observe, if set, is told of each scan.
	observe func(source.Selection, []source.RuntimeFilter, []*files.File)
}

// newFileSet returns a set that is complete after seal. Until then, columns may be added and masks replaced.
func newFileSet(log *deltalog.Log, l *layout, adds []*deltalog.Add, settings *conf.Settings) (*fileSet, error) {
	s := &fileSet{layout: l, log: log, adds: adds, schema: slices.Clip(l.visible)}
	s.all = files.Subset{
		Files: make([]*files.File, len(adds)), Stored: slices.Clip(l.stored), Partitions: slices.Clip(l.partitions), ByFieldID: l.mapping == "id",
	}
	list := make([]files.File, len(adds))
	err := files.Parallel(context.Background(), (len(adds)+filesPerTask-1)/filesPerTask, func(_, task int) (err error) {
		for i := task * filesPerTask; i < min((task+1)*filesPerTask, len(adds)); i++ {
			file, add := &list[i], adds[i]
			file.Size, file.Modified, file.FirstAddress = add.Size, time.UnixMilli(add.ModificationTime), int64(i)<<logged.RowBits
			file.Stores = log.Store
			if file.Path, err = log.Locate(add.Path); err != nil {
				return err
			}
			if add.DeletionVector != nil {
				file.Mask = func(ctx context.Context) (files.Mask, error) {
					deleted, err := readVector(ctx, log, add.DeletionVector)
					return logged.Mask{Rows: deleted}, err
				}
			}
			s.all.Files[i] = file
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	partitions := partitionReader{layout: l, zone: civil.NewZone(settings.TimeZone), known: map[string][]vector.Value{}}
	for i, add := range adds {
		if list[i].Partition, err = partitions.read(add); err != nil {
			return nil, err
		}
	}
	if s.format, err = parquet.New(files.Options{}); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *fileSet) seal() *fileSet {
	s.listed = files.NewListed(s.Format(), s.format, s.log.Root, s.schema, &s.all)
	return s
}

// remask gives the i-th file other rows.
func (s *fileSet) remask(i int, mask logged.Mask) {
	s.remasked, s.all.Files[i].Mask = true, func(context.Context) (files.Mask, error) { return mask, nil }
}

// addressed adds the rows' addresses as a column.
func (s *fileSet) addressed() *fileSet {
	s.all.AddressField, s.schema = len(s.schema), append(s.schema, logged.AddressField(s.schema))
	return s
}

func (s *fileSet) addOf(file *files.File) *deltalog.Add {
	return s.adds[file.FirstAddress>>logged.RowBits]
}

func (s *fileSet) Format() string             { return Format }
func (s *fileSet) Locations() []string        { return []string{s.log.Root} }
func (s *fileSet) Schema() []types.Field      { return s.schema }
func (s *fileSet) IsPartition(field int) bool { return slices.Contains(s.all.Partitions, field) }

func (s *fileSet) Size() (files int, bytes int64) { return len(s.adds), sizeOf(s.adds) }

// LacksStatistics implements source.ChangeTarget, going by the newest file.
func (s *fileSet) LacksStatistics(field int) bool {
	if s.all.AddressField == 0 || len(s.adds) == 0 || s.IsPartition(field) {
		return false
	}
	leaves := slices.DeleteFunc(s.leaves(), func(l leaf) bool { return l.name[0] != s.schema[field].Name })
	reader := newStatsReader(leaves)
	reader.read(s.adds[len(s.adds)-1].Stats)
	return len(leaves) == 1 && reader.bounds[0].Min == nil && !reader.bounds[0].AllNull
}

// Statistics samples the files' footers, which know more than the log does.
func (s *fileSet) Statistics(ctx context.Context, selection source.Selection) (source.Statistics, error) {
	return s.listed.Statistics(ctx, selection)
}

func (s *fileSet) Scan(ctx context.Context, request source.Request) (source.Scan, error) {
	chosen, err := s.choose(ctx, request.Selection, request.RuntimeFilters)
	if err != nil {
		return nil, err
	}
	if s.observe != nil {
		s.observe(request.Selection, request.RuntimeFilters, chosen)
	}
	request.Metrics.Add(metrics.FilesSkipped, int64(len(s.adds)-len(chosen)))
	if counted := s.countFromLog(request, chosen); counted != nil {
		return counted, nil
	}
	subset := s.all
	if subset.Files = chosen; request.Elsewhere {
		return files.NewPortable(ctx, Format, s.schema, &subset)
	}
	request.Metrics.Add(metrics.FilesRead, int64(len(chosen)))
	request.Metrics.Add(metrics.BytesOnDisk, subset.Size())
	_, request.RuntimeFilters = s.divide(request.Selection, request.RuntimeFilters)
	request.PartitionFilters = nil
	// Delta's names ignore case, whatever the session's do.
	settings := *request.Settings
	settings.CaseSensitive, request.Settings = false, &settings
	return s.format.Scan(ctx, &subset, request)
}

// countedScan serves a query that wants nothing from inside the files, such as count(*).
type countedScan struct {
	source.Request
	set   *fileSet
	files []*files.File
	rows  []int64
}

// countFromLog returns nil unless the log has the answer.
func (s *fileSet) countFromLog(request source.Request, chosen []*files.File) source.Scan {
	stored := func(column *expr.Column) bool {
		return !s.IsPartition(request.Fields[expr.IndexOf(request.Columns, column.ID)])
	}
	if len(chosen) > 0 && (s.remasked || len(request.Filters) > 0 || slices.ContainsFunc(request.Output, stored)) {
		return nil
	}
	scan := &countedScan{request, s, chosen, make([]int64, len(chosen))}
	reader := newStatsReader(nil)
	for i, file := range chosen {
		add := s.addOf(file)
		reader.read(add.Stats)
		if scan.rows[i] = reader.rows - add.DeletionVector.Rows(); scan.rows[i] < 0 {
			return nil
		}
	}
	return scan
}

func (c *countedScan) Splits() int { return len(c.files) }

// Origin implements source.FileScan.
func (c *countedScan) Origin(split int) (path string, start, length int64) {
	return c.files[split].Path, 0, c.files[split].Size
}

func (c *countedScan) NewReader() (source.Reader, error) {
	return countedReader{c, vector.NewBatch(c.Memory, expr.Types(c.Output))}, nil
}

type countedReader struct {
	*countedScan
	batch *vector.Batch
}

func (r countedReader) Read(_ context.Context, split int, emit func(*vector.Batch) error) error {
	for c, column := range r.Output {
		value, _ := r.set.all.PartitionValue(r.files[split], r.Fields[expr.IndexOf(r.Columns, column.ID)])
		r.batch.Columns[c].SetConstant(value, 1)
	}
	for left := r.rows[split]; left > 0; left -= int64(r.batch.Len) {
		r.batch.Len = int(min(left, int64(r.Settings.BatchRows)))
		for _, column := range r.batch.Columns {
			column.Repeat(r.batch.Len)
		}
		if err := emit(r.batch); err != nil {
			return err
		}
	}
	return nil
}

// physicalRows returns how many rows a file holds, the deleted ones included.
func physicalRows(ctx context.Context, file *files.File, add *deltalog.Add) (int64, error) {
	if rows := rowsIn(add.Stats); rows >= 0 {
		return rows, nil
	}
	contents, err := parquet.Inspect(ctx, file)
	if err != nil {
		return 0, err
	}
	return contents.Rows(), nil
}
