package function

import (
	"errors"
	"slices"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

const defaultPattern = "yyyy-MM-dd HH:mm:ss"

var momentParam = Parameter{types.String, types.Date, types.Timestamp, types.TimestampNTZ}

func init() {
	const byPattern = ", by a pattern if there is one and otherwise as CAST does."
	define("to_date", "Reads a date"+byPattern, parsingTo(types.Date, false), Example{"to_date('31.12.2016', 'dd.MM.yyyy')", "2016-12-31"})
	define("try_to_date", "Is to_date, with NULL for invalid text.", parsingTo(types.Date, true), Example{"try_to_date('x')", "NULL"})
	define("to_timestamp_ltz", "Is to_timestamp, whatever spark.sql.timestampType says.", parsingTo(types.Timestamp, false),
		Example{"to_timestamp_ltz('2016-12-31')", "2016-12-31 00:00:00"})
	define("to_timestamp", "Reads a timestamp"+byPattern, parsingToTimestamp(false),
		Example{"to_timestamp('5 Jan 2016 3:04 PM +0100', 'd MMM yyyy h:mm a Z')", "2016-01-05 14:04:00"})
	define("try_to_timestamp", "Is to_timestamp, with NULL for invalid text.", parsingToTimestamp(true),
		Example{"try_to_timestamp('2016-02-30', 'yyyy-MM-dd')", "NULL"})
	define("to_timestamp_ntz", "Reads a timestamp without a zone"+byPattern, parsingTo(types.TimestampNTZ, false),
		Example{"to_timestamp_ntz('20161231', 'yyyyMMdd')", "2016-12-31 00:00:00"})

	toSeconds := returns(types.Long, momentParam, StringParam).optional(defaultPattern).withoutCasts().orRejects().resolving(patternAt(1, true)).
		batch(func(r *runner) {
			parseMoments(r, func(instant int64) int64 { return instant / civil.Second })
		})
	define("to_unix_timestamp", "Returns the seconds since 1970 of a date, a timestamp, or text in a pattern.", toSeconds,
		Example{"to_unix_timestamp('2016-04-08', 'yyyy-MM-dd')", "1460073600"})
	define("unix_timestamp", "Is to_unix_timestamp, of the current time if there is no argument.", func(r *Request) (*Scalar, error) {
		if len(r.Args) == 0 {
			return constantOf(types.Long, r.Settings.Now.Unix())(r)
		}
		return toSeconds(r)
	}, Example{"unix_timestamp('2016-04-08 00:00:01')", "1460073601"})

	define("date_format", "Prints a timestamp by a pattern.", bindDateFormat,
		Example{"date_format('2016-04-08 15:04:05.678', 'EEE, d MMM yy hh:mm:ss.SS a XXX')", "Fri, 8 Apr 16 03:04:05.67 PM Z"})
	define("from_unixtime", "Prints seconds since 1970 by a pattern.",
		returns(types.String, LongParam, StringParam).optional(defaultPattern).resolving(patternAt(1, false)).
			binary(func(r *runner, seconds int64, pattern string) string {
				return formatInstant(r, seconds*civil.Second, pattern)
			}),
		Example{"from_unixtime(86400)", "1970-01-02 00:00:00"})
}

var bindDateFormat = returns(types.String, TimestampParam, StringParam).resolving(patternAt(1, false)).binary(formatInstant)

// patternAt checks a constant pattern now, since then no row can fail because of it.
func patternAt(arg int, parsing bool) func(*Request, *Scalar) error {
	return func(r *Request, bound *Scalar) error {
		source, constant := r.constantString(arg)
		if !constant || parsing && bound.Args[0].Kind != types.StringKind {
			bound.MayFail = bound.MayFail || arg < len(r.Args)
			return nil
		}
		_, err := compilePattern(r.Settings, bound.Result, source, parsing)
		bound.MayFail = bound.MayFail || r.Settings.TimeParser == conf.CautiousParser
		return err
	}
}

func (r *runner) pattern(source string, parsing bool) (*text.Pattern, error) {
	return r.state[memo[*text.Pattern]]().get(source, func(source string) (*text.Pattern, error) {
		return compilePattern(r.settings, r.Out.Type, source, parsing)
	})
}

// compilePattern follows the session's policy, except for TIMESTAMP_NTZ, which Spark 2 lacked.
func compilePattern(settings *conf.Settings, result types.Type, source string, parsing bool) (*text.Pattern, error) {
	if result.Kind != types.TimestampNTZKind {
		return text.CompilePatternUnder(settings.TimeParser, source, parsing)
	}
	pattern, err := text.CompilePattern(source, parsing)
	if errors.Is(err, sqlerr.PatternChanged) {
		err = sqlerr.PatternInvalid.New("The datetime pattern '%s' is not valid.", source)
	}
	return pattern, err
}

func parsingToTimestamp(try bool) binder {
	return func(r *Request) (*Scalar, error) {
		return parsingTo(types.TimestampOf(r.Settings.WallClockTimestamps), try)(r)
	}
}

// onlyOldParserReads is for the policy that wants to hear of text whose meaning has changed since Spark 2.
func (r *runner) onlyOldParserReads(s, source string) bool {
	if r.settings.TimeParser != conf.CautiousParser || r.Out.Type.Kind == types.TimestampNTZKind {
		return false
	}
	old, err := text.CompilePatternUnder(conf.LegacyParser, source, true)
	if err != nil {
		return false
	}
	_, ok := old.Parse(bytesOf(s))
	return ok
}

func formatInstant(r *runner, instant int64, source string) string {
	pattern, err := r.pattern(source, false)
	if err != nil {
		return r.raise[string](err)
	}
	printed, ok := pattern.Append(r.scratch(), instant, r.zone)
	if !ok {
		return r.raise[string](text.UnknownZoneName(r.zone))
	}
	return r.built(printed)
}

func parsingTo(result types.Type, try bool) binder {
	return func(r *Request) (*Scalar, error) {
		if len(r.Args) != 1 {
			return returns(result, momentParam, StringParam).orRejects().trying(try).resolving(patternAt(1, true)).batch(func(r *runner) {
				parseMoments(r, func(instant int64) int64 {
					if result.Kind == types.DateKind {
						return civil.FloorDiv(r.zone.Local(instant), civil.Day)
					}
					return instant
				})
			})(r)
		}
		accepted := momentParam
		if result.Kind == types.TimestampKind {
			accepted = slices.Concat(momentParam, NumericParam)
		}
		from, err := r.Coerce(0, accepted)
		if err != nil {
			return nil, err
		}
		return BindCast(from, result, try, r.Settings)
	}
}

// parseMoments reads the first argument as a timestamp, by the pattern in the second if it is text.
func parseMoments(r *runner, finish func(instant int64) int64) {
	from, wantsLocal := r.Args[0].Type.Kind, r.Out.Type.Kind == types.TimestampNTZKind
	if from != types.StringKind {
		r.unary(func(r *runner, x int64) int64 {
			switch {
			case from == types.DateKind:
				x = midnightOf(r, int32(x))
			case from == types.TimestampKind && wantsLocal:
				x = r.zone.Local(x)
			}
			return finish(x)
		})
		return
	}
	texts, sources := r.operand[string](0), r.operand[string](1)
	r.produce(func(row int) int64 {
		pattern, err := r.pattern(sources.at(row), true)
		if err != nil {
			return r.raise[int64](err)
		}
		moment, ok := pattern.Parse(bytesOf(texts.at(row)))
		instant, fits := civil.Join(moment.Days, moment.Clock)
		if !wantsLocal {
			instant, fits = moment.Instant(r.zone)
		}
		switch {
		case ok && fits:
		case r.onlyOldParserReads(texts.at(row), sources.at(row)):
			return r.fail[int64](sqlerr.OnlyOldParserReads, "Only Spark 2 could read %s by the pattern '%s'. Set spark.sql.legacy.timeParserPolicy to LEGACY or CORRECTED.",
				r.shown(0), sources.at(row))
		case r.lenient:
			return r.null[int64]()
		default:
			return r.fail[int64](sqlerr.CannotParseTimestamp, "'%s' does not match the pattern '%s'. Use `try_to_timestamp` to get NULL instead.",
				texts.at(row), sources.at(row))
		}
		return finish(instant)
	})
}
