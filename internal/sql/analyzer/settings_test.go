package analyzer_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// TestSettings gives each query's rows, or its error class, without and with a setting.
func TestSettings(t *testing.T) {
	const (
		nestedCTEs = "WITH t AS (SELECT 1), u AS (WITH t AS (SELECT 2) TABLE t) TABLE u"
		counting   = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 3) "
	)
	for _, test := range []struct{ setting, sql, without, with string }{
		{"ansi.doubleQuotedIdentifiers=true", `SELECT "city" FROM shops WHERE shop = 'n'`, "city", "Oslo"},
		{"ansi.enforceReservedKeywords=true", "SELECT left('ab', 1) AS order", "a", "PARSE_SYNTAX_ERROR"},
		{"ansi.relationPrecedence=true", "SELECT count(*) FROM shops, nested JOIN sales ON shops.shop = sales.shop", "2", "UNRESOLVED_COLUMN.WITH_SUGGESTION"},
		{"parser.quotedRegexColumnNames=true", "SELECT `(shop)?+.+` FROM shops", "UNRESOLVED_COLUMN.WITH_SUGGESTION", "Cork Oslo"},
		{"legacy.setopsPrecedence.enabled=true", "SELECT 1 UNION SELECT 2 INTERSECT SELECT 2", "1 2", "2"},
		{"legacy.parser.havingWithoutGroupByAsWhere=true", "SELECT 1 FROM shops HAVING true", "1", "1 1"},
		{"legacy.bangEqualsNot=true", "SELECT 1 ! IN (2)", "SYNTAX_DISCONTINUED.BANG_EQUALS_NOT", "true"},
		{"groupByOrdinal=false", "SELECT count(*) FROM shops GROUP BY 5", "GROUP_BY_POS_OUT_OF_RANGE", "2"},
		{"orderByOrdinal=false", "SELECT 1 ORDER BY 5", "ORDER_BY_POS_OUT_OF_RANGE", "1"},
		{"groupByAliases=false", "SELECT id AS k FROM nested GROUP BY k", "1", "UNRESOLVED_COLUMN.WITH_SUGGESTION"},
		{"lateralColumnAlias.enableImplicitResolution=false", "SELECT id AS k, k FROM nested", "1|1", "UNRESOLVED_COLUMN.WITH_SUGGESTION"},
		{"legacy.allowParameterlessCount=true", "SELECT count() FROM shops", "WRONG_NUM_ARGS.WITH_SUGGESTION", "0"},
		{"legacy.allowStarWithSingleTableIdentifierInCount=true", "SELECT count(sales.*) FROM sales", "_LEGACY_ERROR_TEMP_1021", "4"},
		{"legacy.ctePrecedencePolicy=LEGACY", nestedCTEs, "2", "1"},
		{"legacy.ctePrecedencePolicy=EXCEPTION", nestedCTEs, "2", "AMBIGUOUS_ALIAS_IN_NESTED_CTE"},
		{"cteRecursionLevelLimit=2", counting + "TABLE t", "1 2 3", "RECURSION_LEVEL_LIMIT_EXCEEDED"},
		{"cteRecursionRowLimit=2", counting + "TABLE t", "1 2 3", "RECURSION_ROW_LIMIT_EXCEEDED"},
		{"cteRecursionRowLimit=2", counting + "TABLE t LIMIT ALL", "1 2 3", "1 2 3"},
	} {
		s := newSession(t)
		answer := func() string {
			rows, err := s.Try(test.sql)
			if failure, ok := errors.AsType[*sqlerr.Error](err); ok {
				return failure.Class.Name
			}
			slices.Sort(rows)
			return strings.Join(rows, " ")
		}
		without := answer()
		s.Rows("SET spark.sql." + test.setting)
		if with := answer(); without != test.without || with != test.with {
			t.Errorf("%s: got %q, and %q with %s; want %q and %q", test.sql, without, with, test.setting, test.without, test.with)
		}
	}
}
