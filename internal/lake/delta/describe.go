package delta

import (
	"cmp"
	"context"
	"encoding/json/v2"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/lake/objstore"
)

// Report is the result of a command.
type Report struct {
	Schema []types.Field
	Rows   [][]vector.Value
}

// JSONList spells strings as the parameters in a history do.
func JSONList(items []string) string {
	list, _ := json.Marshal(items, jsonReplacingInvalid) // strings always have a spelling
	return string(list)
}

// JSONObject is JSONList for a map.
func JSONObject(entries map[string]string) string {
	object, _ := json.Marshal(deltalog.PairsOf(entries), jsonReplacingInvalid) // as for a list
	return string(object)
}

func column(name string, t types.Type) types.Field {
	return types.Field{Name: name, Type: t, Nullable: true}
}

func stringColumns(names ...string) (fields []types.Field) {
	for _, name := range names {
		fields = append(fields, column(name, types.String))
	}
	return fields
}

var (
	stringMap  = types.Map(types.String, types.String, true)
	stringList = types.Array(types.String, true)

	historySchema = []types.Field{
		column("version", types.Long), column("timestamp", types.Timestamp), column("userId", types.String), column("userName", types.String),
		column("operation", types.String), column("operationParameters", stringMap),
		column("job", types.Struct(stringColumns("jobId", "jobName", "jobRunId", "runId", "jobOwnerId", "triggerType")...)),
		column("notebook", types.Struct(stringColumns("notebookId")...)), column("clusterId", types.String),
		column("readVersion", types.Long), column("isolationLevel", types.String), column("isBlindAppend", types.Boolean),
		column("operationMetrics", stringMap), column("userMetadata", types.String), column("engineInfo", types.String),
	}
	detailSchema = append(stringColumns("format", "id", "name", "description", "location"),
		column("createdAt", types.Timestamp), column("lastModified", types.Timestamp),
		column("partitionColumns", stringList), column("clusteringColumns", stringList),
		column("numFiles", types.Long), column("sizeInBytes", types.Long), column("properties", stringMap),
		column("minReaderVersion", types.Int), column("minWriterVersion", types.Int), column("tableFeatures", stringList))
)

func orNull(text string) vector.Value { return logged.IfValid(text, text != "") }

func valueOf[T any](value *T) vector.Value {
	if value == nil {
		return nil
	}
	return *value
}

func listOf(items []string) vector.Value {
	values := make([]vector.Value, len(items))
	for i, item := range items {
		values[i] = item
	}
	return values
}

// History describes up to so many commits, the newest first.
func (t *Table) History(ctx context.Context, limit int) (Report, error) {
	timeline, err := t.snapshot.Timeline(ctx)
	if err != nil {
		return Report{}, err
	}
	rows := make([][]vector.Value, min(limit, len(timeline.Versions)))
	err = files.Parallel(ctx, len(rows), func(_, row int) error {
		place := len(timeline.Versions) - 1 - row
		commit, err := t.snapshot.Read(ctx, timeline.Versions[place])
		if err != nil {
			return err
		}
		millis, err := timeline.Time(ctx, place)
		info := deltalog.InfoOf(commit)
		rows[row] = []vector.Value{
			timeline.Versions[place], millis * 1000, orNull(info.UserID), orNull(info.UserName), orNull(info.Operation), info.Parameters.Value(),
			info.Job.Row(historySchema[6].Type), info.Notebook.Row(historySchema[7].Type), orNull(info.ClusterID),
			valueOf(info.ReadVersion), orNull(info.IsolationLevel), valueOf(info.IsBlindAppend),
			info.Metrics.Value(), orNull(info.UserMetadata), orNull(info.EngineInfo),
		}
		return err
	})
	return Report{historySchema, rows}, err
}

// Detail describes the table, which the catalog may know by a name.
func (t *Table) Detail(ctx context.Context, name string) (Report, error) {
	s := t.snapshot
	var created, modified vector.Value
	if millis := s.Metadata.CreatedTime; millis != nil {
		created = *millis * 1000
	}
	if millis, err := s.Time(ctx); err == nil { // a version may be left as a checkpoint only
		modified = millis * 1000
	}
	var clustering []string
	for _, path := range t.Definition().ClusterBy {
		clustering = append(clustering, joinName(path))
	}
	return Report{detailSchema, [][]vector.Value{{
		t.Format(), s.Metadata.ID, orNull(cmp.Or(name, s.Metadata.Name)), orNull(s.Metadata.Description), objstore.URI(s.Root), created, modified,
		listOf(s.Metadata.PartitionColumns), listOf(clustering), int64(len(s.Files)), sizeOf(s.Files),
		deltalog.PairsOf(s.Metadata.Configuration).Value(), s.Protocol.Reader, s.Protocol.Writer, listOf(s.Protocol.Features()),
	}}}, ctx.Err()
}
