package delta

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/lake/delta/deltalog"
	"github.com/carbidesql/carbide/internal/lake/logged"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// partitionReader turns the log's partition values into a table's. Files of one partition get the same slice.
type partitionReader struct {
	*layout
	zone  *civil.Zone
	key   []byte
	known map[string][]vector.Value
}

// spelled returns the text of the i-th partition column, which is empty for NULL.
func (l *layout) spelled(values deltalog.Pairs, i int) string {
	name := l.stored[l.partitions[i]].Name
	for _, pair := range values {
		if pair.Key == name || strings.EqualFold(pair.Key, name) {
			return pair.Value
		}
	}
	return ""
}

func (r *partitionReader) read(add *deltalog.Add) ([]vector.Value, error) {
	if len(r.partitions) == 0 {
		return nil, nil
	}
	r.key = r.key[:0]
	for i := range r.partitions {
		spelled := r.spelled(add.PartitionValues, i)
		r.key = append(binary.AppendUvarint(r.key, uint64(len(spelled))), spelled...)
	}
	if values, ok := r.known[string(r.key)]; ok {
		return values, nil
	}
	values := make([]vector.Value, len(r.partitions))
	for i, place := range r.partitions {
		field, spelled := r.declared[place], r.spelled(add.PartitionValues, i)
		if spelled == "" {
			continue
		}
		if values[i] = logged.ParseValue([]byte(spelled), field.Type, r.zone); values[i] == nil {
			return nil, sqlerr.InvalidPartitionValue.New("The partition column `%s` is %s, which the value '%s' of %s is not.",
				field.Name, field.Type.SQL(), spelled, add.Path)
		}
	}
	r.known[string(r.key)] = values
	return values, nil
}

// partitionValues spells for the log what casts to STRING in UTC gave.
func (l *layout) partitionValues(texts []string) (deltalog.Pairs, error) {
	pairs := make(deltalog.Pairs, len(texts))
	for i, spelled := range texts {
		place := l.partitions[i]
		if !utf8.ValidString(spelled) {
			return nil, sqlerr.InvalidPartitionValue.New("A value of the partition column `%s` is not valid UTF-8, which a Delta log cannot hold.", l.declared[place].Name)
		}
		if l.declared[place].Type.Kind == types.TimestampKind && spelled != "" {
			whole, fraction, _ := strings.Cut(strings.Replace(spelled, " ", "T", 1), ".")
			spelled = whole + "." + (fraction + "000000")[:6] + "Z"
		}
		pairs[i] = deltalog.Pair{Key: l.stored[place].Name, Value: spelled, Null: spelled == ""}
	}
	return pairs, nil
}
