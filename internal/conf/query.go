package conf

import (
	"strconv"
	"strings"
)

// Syntax holds the settings that change how SQL text is read. The zero value is Spark's default.
type Syntax struct {
	// The first three count only while ANSI mode is on.
	DoubleQuotedNames bool
	ReservedKeywords  bool
	CommaBindsLast    bool

	RegexColumnNames   bool
	EqualSetPrecedence bool
	HavingAsWhere      bool
	BangIsNot          bool

	RawStrings, NoDoubledQuotes bool
	// WallClockTimestamps makes TIMESTAMP stand for TIMESTAMP_NTZ.
	WallClockTimestamps bool
}

// CTEPrecedence says which of two nested CTEs a name that both have stands for.
type CTEPrecedence uint8

// The values of spark.sql.legacy.ctePrecedencePolicy.
const (
	InnerCTEWins CTEPrecedence = iota
	OuterCTEWins
	NestedCTEFails
)

// Resolution holds the settings that change what the names in a query mean.
// The zero value is Spark's default.
type Resolution struct {
	NoGroupByOrdinals  bool
	NoOrderByOrdinals  bool
	NoGroupByAliases   bool
	NoLateralAliases   bool
	EmptyCount         bool
	QualifiedStarCount bool
	CTEPrecedence      CTEPrecedence
}

// The default limits on a recursive CTE.
const (
	defaultRecursionLevels = 100
	defaultRecursionRows   = 1_000_000
)

func querySettings() []Setting {
	return []Setting{
		{"spark.sql.ansi.doubleQuotedIdentifiers", "false", "In ANSI mode, read text in double quotes as a name.",
			boolean(func(s *Settings, on bool) { s.DoubleQuotedNames = on })},
		{"spark.sql.ansi.enforceReservedKeywords", "false", "In ANSI mode, refuse reserved words as names unless they are quoted.",
			boolean(func(s *Settings, on bool) { s.ReservedKeywords = on })},
		{"spark.sql.ansi.relationPrecedence", "false", "In ANSI mode, let JOIN bind more tightly than a comma.",
			boolean(func(s *Settings, on bool) { s.CommaBindsLast = on })},
		{"spark.sql.parser.quotedRegexColumnNames", "false", "Read a name in backquotes in a select list as a regular expression.",
			boolean(func(s *Settings, on bool) { s.RegexColumnNames = on })},
		{"spark.sql.legacy.setopsPrecedence.enabled", "false", "Give INTERSECT the precedence of UNION and EXCEPT.",
			boolean(func(s *Settings, on bool) { s.EqualSetPrecedence = on })},
		{"spark.sql.legacy.parser.havingWithoutGroupByAsWhere", "false", "Take HAVING without GROUP BY for WHERE.",
			boolean(func(s *Settings, on bool) { s.HavingAsWhere = on })},
		{"spark.sql.legacy.bangEqualsNot", "false", "Accept ! for the NOT of NOT IN, IS NOT and the like.",
			boolean(func(s *Settings, on bool) { s.BangIsNot = on })},
		{"spark.sql.groupByOrdinal", "true", "Take a number in GROUP BY for a place in the select list.",
			boolean(func(s *Settings, on bool) { s.NoGroupByOrdinals = !on })},
		{"spark.sql.orderByOrdinal", "true", "Take a number in ORDER BY for a place in the select list.",
			boolean(func(s *Settings, on bool) { s.NoOrderByOrdinals = !on })},
		{"spark.sql.groupByAliases", "true", "Let GROUP BY use the aliases of the select list.",
			boolean(func(s *Settings, on bool) { s.NoGroupByAliases = !on })},
		{"spark.sql.lateralColumnAlias.enableImplicitResolution", "true", "Let a select item use the aliases before it.",
			boolean(func(s *Settings, on bool) { s.NoLateralAliases = !on })},
		{"spark.sql.legacy.allowParameterlessCount", "false", "Accept count(), which is 0.",
			boolean(func(s *Settings, on bool) { s.EmptyCount = on })},
		{"spark.sql.legacy.allowStarWithSingleTableIdentifierInCount", "false", "Accept count(t.*), which counts the rows without a NULL.",
			boolean(func(s *Settings, on bool) { s.QualifiedStarCount = on })},
		{"spark.sql.legacy.ctePrecedencePolicy", "CORRECTED", "Which of two nested CTEs of one name is meant: the inner (CORRECTED), the outer (LEGACY), or neither (EXCEPTION).",
			applyCTEPrecedence},
		{"spark.sql.cteRecursionLevelLimit", strconv.Itoa(defaultRecursionLevels), "The most levels of a recursive CTE; -1 for no limit.",
			wholeNumber(func(s *Settings, n int64) { s.RecursionLevels = n })},
		{"spark.sql.cteRecursionRowLimit", strconv.Itoa(defaultRecursionRows), "The number of rows at which a recursive CTE without a LIMIT fails; -1 for no limit.",
			wholeNumber(func(s *Settings, n int64) { s.RecursionRows = n })},
	}
}

func applyCTEPrecedence(s *Settings, key, value string) error {
	word := strings.ToUpper(strings.TrimSpace(value))
	if err := oneOf("CORRECTED", "LEGACY", "EXCEPTION")(s, key, word); err != nil {
		return err
	}
	s.CTEPrecedence = map[string]CTEPrecedence{"LEGACY": OuterCTEWins, "EXCEPTION": NestedCTEFails}[word]
	return nil
}

func wholeNumber(set func(*Settings, int64)) func(*Settings, string, string) error {
	return func(s *Settings, key, value string) error {
		n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		if err != nil {
			return integer(s, key, value)
		}
		set(s, n)
		return nil
	}
}
