package conf

import (
	"cmp"
	"os"
	"os/user"
)

// Expressions are the settings that change what types and built-in functions
// mean. The zero value is Spark's defaults.
type Expressions struct {
	TimeParser  TimeParser
	BinaryStyle BinaryStyle
	// User is what current_user returns.
	User string
	// KeepDecimalScale makes a decimal result overflow rather than lose fraction.
	KeepDecimalScale bool

	ConcatBinaryAsString, EltOutputAsString bool
	AnyCharset, ReplaceBadCharacters        bool
	UnchunkedBase64                         bool
	BracketedNestedStrings                  bool
	RaiseErrorWithoutClass                  bool
}

// TimeParser is the meaning that datetime patterns have.
type TimeParser uint8

// The values of spark.sql.legacy.timeParserPolicy.
const (
	CorrectedParser TimeParser = iota
	LegacyParser
	// CautiousParser is CorrectedParser, where text that only LegacyParser reads is an error of its own.
	CautiousParser
)

// BinaryStyle is a way to show a binary.
type BinaryStyle uint8

// The values of spark.sql.binaryOutputStyle.
const (
	HexListStyle BinaryStyle = iota
	UTF8Style
	NumberListStyle
	Base64Style
	HexStyle
)

func expressionSettings() []Setting {
	return []Setting{
		{"spark.sql.timestampType", "TIMESTAMP_LTZ", "The type that TIMESTAMP stands for: TIMESTAMP_LTZ or TIMESTAMP_NTZ.",
			choice(func(s *Settings, i int) { s.WallClockTimestamps = i == 1 }, "TIMESTAMP_LTZ", "TIMESTAMP_NTZ")},
		{"spark.sql.legacy.timeParserPolicy", "CORRECTED", "LEGACY reads and prints datetime patterns as Spark 2 did. EXCEPTION fails on text that only Spark 2 could read.",
			choice(func(s *Settings, i int) { s.TimeParser = TimeParser(i) }, "CORRECTED", "LEGACY", "EXCEPTION")},
		{"spark.sql.binaryOutputStyle", "", "How show() prints binary values: HEX_DISCRETE, UTF-8, BASIC, BASE64 or HEX.",
			choice(func(s *Settings, i int) { s.BinaryStyle = BinaryStyle(max(i-1, 0)) }, "", "HEX_DISCRETE", "UTF-8", "BASIC", "BASE64", "HEX")},
		{"spark.sql.decimalOperations.allowPrecisionLoss", "true", "Let a decimal result of more than 38 digits give up fraction, instead of whole digits.",
			boolean(func(s *Settings, on bool) { s.KeepDecimalScale = !on })},
		{"spark.sql.function.concatBinaryAsString", "false", "Make concat of binary values a string.",
			boolean(func(s *Settings, on bool) { s.ConcatBinaryAsString = on })},
		{"spark.sql.function.eltOutputAsString", "false", "Make elt of binary values a string.",
			boolean(func(s *Settings, on bool) { s.EltOutputAsString = on })},
		{"spark.sql.legacy.javaCharsets", "false", "Let encode and decode use any character set that IANA names.",
			boolean(func(s *Settings, on bool) { s.AnyCharset = on })},
		{"spark.sql.legacy.codingErrorAction", "false", "Make encode and decode replace what the character set lacks, instead of failing.",
			boolean(func(s *Settings, on bool) { s.ReplaceBadCharacters = on })},
		{"spark.sql.chunkBase64String.enabled", "true", "Make base64 break its result into lines of 76 characters.",
			boolean(func(s *Settings, on bool) { s.UnchunkedBase64 = !on })},
		{"spark.sql.legacy.castComplexTypesToString.enabled", "false", "Cast maps and structs to strings in square brackets, and their NULLs to nothing.",
			boolean(func(s *Settings, on bool) { s.BracketedNestedStrings = on })},
		{"spark.sql.parser.escapedStringLiterals", "false", "Take a backslash in a string literal as it is.",
			boolean(func(s *Settings, on bool) { s.RawStrings = on })},
		{"spark.sql.legacy.consecutiveStringLiterals.enabled", "false", "Read two quotes inside a string literal as the end of one literal and the start of another.",
			boolean(func(s *Settings, on bool) { s.NoDoubledQuotes = on })},
		{"spark.sql.legacy.raiseErrorWithoutErrorClass", "false", "Make raise_error and assert_true fail without the class USER_RAISED_EXCEPTION.",
			boolean(func(s *Settings, on bool) { s.RaiseErrorWithoutClass = on })},
	}
}

// processUser returns the name that Spark would run under.
func processUser() string {
	name := os.Getenv("USER")
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	return cmp.Or(os.Getenv("SPARK_USER"), name)
}
