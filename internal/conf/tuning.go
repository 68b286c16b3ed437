package conf

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Unset is the value of a size that the user has left to Carbide.
const Unset = math.MinInt64

// MostPartitions is the most that rows can be dealt into.
const MostPartitions = 1 << 16

// Tuning is the settings that say how a query runs, and change none of its rows.
type Tuning struct {
	// BroadcastBytes and AdaptiveBroadcastBytes are the thresholds for estimated and measured sizes.
	BroadcastBytes, AdaptiveBroadcastBytes int64
	PreferSortMerge, ObjectHashAggregate   bool
	ShufflePartitions, InitialPartitions   int
	WholeStage                             bool

	Adaptive, CoalescePartitions, SplitSkew, LocalReads bool
	AdvisoryBytes, LeastPartitionBytes, SkewedBytes     int64
	SkewFactor                                          float64

	// MostResultBytes, if positive, limits what a query returns.
	MostResultBytes int64
	// Cached data may take MemoryFraction of the budget, and keeps StorageFraction of that when queries need room.
	MemoryFraction, StorageFraction float64
}

var defaultTuning = Tuning{
	BroadcastBytes: Unset, AdaptiveBroadcastBytes: Unset, PreferSortMerge: true, ObjectHashAggregate: true, ShufflePartitions: 200,
	WholeStage: true,
	Adaptive:   true, CoalescePartitions: true, SplitSkew: true, LocalReads: true,
	AdvisoryBytes: 64 << 20, LeastPartitionBytes: 1 << 20, SkewedBytes: Unset, SkewFactor: 5,
	MemoryFraction: 0.6, StorageFraction: 0.5,
}

// Broadcasts reports whether a side estimated at so many bytes is built into one table.
func (t *Tuning) Broadcasts(bytes float64) bool {
	return t.BroadcastBytes == Unset || bytes <= float64(t.BroadcastBytes)
}

// BroadcastsMeasured is Broadcasts for a side that has been shuffled and measured.
func (t *Tuning) BroadcastsMeasured(bytes int64) bool {
	if t.AdaptiveBroadcastBytes != Unset {
		return t.Adaptive && bytes <= t.AdaptiveBroadcastBytes
	}
	return t.Adaptive && t.BroadcastBytes != Unset && bytes <= t.BroadcastBytes
}

// JoinPartitions returns the number that a join's sides are first dealt into.
func (t *Tuning) JoinPartitions() int {
	if t.Adaptive && t.CoalescePartitions && t.InitialPartitions > 0 {
		return t.InitialPartitions
	}
	return t.ShufflePartitions
}

func tuning() []Setting {
	const adaptive = "spark.sql.adaptive."
	return []Setting{
		{"spark.sql.autoBroadcastJoinThreshold", "10485760b",
			"If set, a join whose smaller side is estimated above this is partitioned. Otherwise every join shares one table for as long as it fits.",
			size("10485760b", func(s *Settings, n int64) { s.BroadcastBytes = n })},
		{"spark.sql.codegen.wholeStage", "true", "Compile fixed-width expressions into machine code.",
			boolean(func(s *Settings, on bool) { s.WholeStage = on })},
		{"spark.sql.join.preferSortMergeJoin", "true", "Over the broadcast threshold, plan SortMergeJoin and not ShuffledHashJoin.",
			boolean(func(s *Settings, on bool) { s.PreferSortMerge = on })},
		{"spark.sql.execution.useObjectHashAggregateExec", "true", "If false, aggregates with growing buffers sort their input and run as SortAggregate.",
			boolean(func(s *Settings, on bool) { s.ObjectHashAggregate = on })},
		{"spark.sql.shuffle.partitions", "200", "The number of partitions of a partitioned join, and of a repartition that names none.",
			partitions("auto", func(s *Settings, n int) { s.ShufflePartitions = cmp.Or(n, defaultTuning.ShufflePartitions) })},
		{adaptive + "enabled", "true", "Let joins change their plan from measured sizes.",
			boolean(func(s *Settings, on bool) { s.Adaptive = on })},
		{adaptive + "autoBroadcastJoinThreshold", "", "The measured size up to which a partitioned join turns into a broadcast. The default is spark.sql.autoBroadcastJoinThreshold.",
			size("", func(s *Settings, n int64) { s.AdaptiveBroadcastBytes = n })},
		{adaptive + "advisoryPartitionSizeInBytes", "67108864b", "The most that small partitions are joined up to, and the size that skewed ones are cut to.",
			size("none", func(s *Settings, n int64) { s.AdvisoryBytes = n })},
		{adaptive + "coalescePartitions.enabled", "true", "Join small neighbouring partitions.",
			boolean(func(s *Settings, on bool) { s.CoalescePartitions = on })},
		{adaptive + "coalescePartitions.initialPartitionNum", "", "The number of partitions before they are joined. The default is spark.sql.shuffle.partitions.",
			partitions("", func(s *Settings, n int) { s.InitialPartitions = n })},
		{adaptive + "coalescePartitions.minPartitionSize", "1048576b", "The size below which partitions are joined even if that leaves a core idle.",
			size("none", func(s *Settings, n int64) { s.LeastPartitionBytes = n })},
		{adaptive + "localShuffleReader.enabled", "true", "Once a partitioned join has turned into a broadcast, read its other side where it is instead of dealing it out.",
			boolean(func(s *Settings, on bool) { s.LocalReads = on })},
		{adaptive + "skewJoin.enabled", "true", "Share a skewed partition among workers.",
			boolean(func(s *Settings, on bool) { s.SplitSkew = on })},
		{adaptive + "skewJoin.skewedPartitionFactor", "5.0", "How many times the median a skewed partition is.",
			number(0, math.MaxFloat64, func(s *Settings, x float64) { s.SkewFactor = x })},
		{adaptive + "skewJoin.skewedPartitionThresholdInBytes", "268435456b", "If set, the size from which a partition can be skewed. Otherwise any that would keep one worker busy alone is.",
			size("268435456b", func(s *Settings, n int64) { s.SkewedBytes = n })},
		{"spark.driver.maxResultSize", "", "If set, the most bytes that a query may return.",
			size("", func(s *Settings, n int64) { s.MostResultBytes = max(n, 0) })},
		{"spark.memory.fraction", "0.6", "The part of the memory budget that cached data may take.",
			number(0, 1, func(s *Settings, x float64) { s.MemoryFraction = x })},
		{"spark.memory.storageFraction", "0.5", "The part of that which stays cached while queries spill.",
			number(0, 1, func(s *Settings, x float64) { s.StorageFraction = x })},
	}
}

var sizePattern = regexp.MustCompile(`^(-?[0-9]{1,18})(?:b|([kmgtp])i?b?)?$`)

// size reads bytes as Spark spells them. One spelling stands for Unset, so that
// a program which reads a default and puts it back changes nothing.
func size(unset string, set func(*Settings, int64)) func(*Settings, string, string) error {
	return func(s *Settings, key, value string) error {
		if value == unset {
			set(s, Unset)
			return nil
		}
		parts := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(value)))
		if parts == nil {
			return sqlerr.SettingTypeMismatch.New("%s takes a size such as 64m, not '%s'.", key, value)
		}
		bytes, _ := strconv.ParseFloat(parts[1], 64)
		if parts[2] != "" {
			bytes = math.Ldexp(bytes, 10*(1+strings.Index("kmgtp", parts[2])))
		}
		set(s, int64(max(min(bytes, 1<<62), -1)))
		return nil
	}
}

// partitions takes one word for 0.
func partitions(none string, set func(*Settings, int)) func(*Settings, string, string) error {
	return func(s *Settings, key, value string) error {
		n, err := strconv.Atoi(strings.TrimSpace(value))
		if value != none && (err != nil || n < 1) {
			return sqlerr.SettingTypeMismatch.New("%s takes a positive whole number, not '%s'.", key, value)
		}
		set(s, min(n, MostPartitions))
		return nil
	}
}

func number(least, most float64, set func(*Settings, float64)) func(*Settings, string, string) error {
	return func(s *Settings, key, value string) error {
		x, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if err != nil || math.IsNaN(x) || x < least || x > most {
			return sqlerr.SettingTypeMismatch.New("%s takes a number from %g to %g, not '%s'.", key, least, most, value)
		}
		set(s, x)
		return nil
	}
}
