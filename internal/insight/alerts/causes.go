package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/metrics"
)

// MemoryKey is where a run's settings have the memory budget.
const MemoryKey = "--memory"

// notable is the growth that counts as a change.
const notable = 1.25

// Cause is something that differs from the runs before.
type Cause struct {
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
}

var causeOrder = []string{"spill", "pruning", "input", "skew", "shuffle", "columns", "join", "operator", "memory", "setting"}

func (r *Run) stage(id string) (stage Stage) {
	if at := slices.IndexFunc(r.Stages, func(s Stage) bool { return s.ID == id }); at >= 0 {
		return r.Stages[at]
	}
	return stage
}

func grew(before, now int64) bool { return float64(now) > notable*float64(before) }

// changes returns what differs between two runs for one stage.
func changes(before, now *Run, id string) (causes []Cause) {
	if before == nil {
		return nil
	}
	add := func(kind, format string, args ...any) {
		causes = append(causes, Cause{kind, fmt.Sprintf(format, args...)})
	}
	was, is := before.stage(id), now.stage(id)
	size, count := metrics.Bytes.Format, metrics.Count.Format
	switch {
	case was.Spilled == 0 && is.Spilled > 0:
		add("spill", "it began to spill (%s)", size(is.Spilled))
	case grew(was.Spilled, is.Spilled):
		add("spill", "its spill grew from %s to %s", size(was.Spilled), size(is.Spilled))
	}
	switch {
	case !grew(was.RowsRead, is.RowsRead):
		if grew(was.TableBytes, is.TableBytes) && !grew(was.BytesRead, is.BytesRead) && strings.HasSuffix(id, "ing") {
			add("input", "the tables grew from %s to %s", size(was.TableBytes), size(is.TableBytes))
		}
	case is.TableBytes > 0 && (is.Filters < was.Filters && !grew(was.TableBytes, is.TableBytes) || is.TableBytes-was.TableBytes < (is.BytesRead-was.BytesRead)/2):
		add("pruning", "pruning was lost, so it read %s rows (%s) instead of %s (%s)", count(is.RowsRead), size(is.BytesRead), count(was.RowsRead), size(was.BytesRead))
	default:
		add("input", "the input grew from %s rows (%s) to %s (%s)", count(was.RowsRead), size(was.BytesRead), count(is.RowsRead), size(is.BytesRead))
	}
	if was.Shuffled > 0 && grew(was.Shuffled, is.Shuffled) && !grew(was.RowsRead, is.RowsRead) {
		add("shuffle", "its shuffle grew from %s to %s", size(was.Shuffled), size(is.Shuffled))
	}
	if is.Skew > 2*max(was.Skew, 1) {
		add("skew", "one partition grew to %.0f times the mean", is.Skew)
	}
	if is.Columns > was.Columns {
		add("columns", "columns were added, from %d to %d", was.Columns, is.Columns)
	}
	if kind := map[bool]string{true: "join", false: "operator"}[strings.HasPrefix(id, "Join")]; was.Name != is.Name && !strings.HasPrefix(id, "Scan") {
		add(kind, "the %s changed from %s to %s", kind, was.Name, is.Name)
	}
	var settings []string
	keys := slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before.Settings)), maps.Keys(now.Settings))))
	for _, key := range slices.Compact(keys) {
		switch from, to := cmp.Or(before.Settings[key], "its default"), cmp.Or(now.Settings[key], "its default"); {
		case from == to:
		case key == MemoryKey:
			add("memory", "the memory setting (%s) changed from %s to %s", key, from, to)
		case strings.HasPrefix(key, "spark.") || strings.HasPrefix(key, "--"): // a job's own keys, such as its date, change all the time
			settings = append(settings, fmt.Sprintf("%s changed from %s to %s", key, from, to))
		}
	}
	if settings != nil {
		add("setting", "%s", strings.Join(settings, ", "))
	}
	return causes
}

func because(causes []Cause) string {
	if len(causes) == 0 {
		return ""
	}
	details := make([]string, len(causes))
	for i, cause := range causes {
		details[i] = cause.Detail
	}
	return " What changed: " + strings.Join(details, "; ") + "."
}

func spell(seconds float64) string { return metrics.Nanoseconds.Format(int64(seconds * 1e9)) }
