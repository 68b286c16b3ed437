package text

import (
	"cmp"
	"time"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// TimeFormats are the options by which JSON and CSV read or write dates and timestamps.
type TimeFormats struct {
	// Location is nil unless the options name a zone, which then replaces the session's.
	Location *time.Location
	// patterns is indexed from DateKind. When reading, nil stands for what a cast takes.
	patterns [3]*Pattern
	fallBack bool
	// ownDates says that the options have a dateFormat.
	ownDates bool
}

// NewTimeFormats reads the options, for parsing or else for printing.
func NewTimeFormats(options Options, parsing bool) (f TimeFormats, err error) {
	if name, ok := options.Get("timeZone"); ok {
		if f.Location, ok = civil.LoadLocation(name); !ok {
			return f, sqlerr.InvalidTimeZone.New("The option `timeZone` must be a region or an offset, not '%s'.", name)
		}
	}
	for i, option := range [...][2]string{{"dateFormat", "yyyy-MM-dd"},
		{"timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX"}, {"timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSS"}} {
		source, given := options.Get(option[0])
		if !given {
			source = option[1]
		}
		if given || !parsing {
			policy := conf.CorrectedParser
			if given && option[0] != "timestampNTZFormat" {
				policy = options.TimeParser
			}
			if f.patterns[i], err = CompilePatternUnder(policy, source, parsing); err != nil {
				f.patterns[i] = &Pattern{fault: err}
			}
		}
	}
	_, f.ownDates = options.Get("dateFormat")
	if locale, ok := options.Get("locale"); ok && !isOneOf([]byte(locale), "en-US", "en") {
		return f, sqlerr.Unsupported.New("The option `locale` = '%s' is not supported: only en-US is.", locale)
	}
	f.fallBack, err = options.Bool("enableDateTimeParsingFallback", options.TimeParser == conf.LegacyParser)
	return f, err
}

// NewZone returns the zone, for one goroutine, in a session that has the given one.
func (f *TimeFormats) NewZone(session *time.Location) *civil.Zone {
	return civil.NewZone(cmp.Or(f.Location, session))
}

// Given reports whether the options have a pattern for a kind.
func (f *TimeFormats) Given(kind types.Kind) bool { return f.patterns[kind-types.DateKind] != nil }

// ParseDate reads a date.
func (f *TimeFormats) ParseDate(b []byte) (int32, bool) {
	if pattern := f.patterns[0]; pattern != nil {
		if moment, ok := pattern.Parse(b); ok || !f.fallBack {
			return moment.Days, ok
		}
	}
	return ParseDate(b)
}

// ParseTimestamp reads a timestamp, in zone unless it names another.
func (f *TimeFormats) ParseTimestamp(b []byte, zone *civil.Zone) (int64, bool) {
	if pattern := f.patterns[1]; pattern != nil {
		if moment, ok := pattern.Parse(b); ok {
			return moment.Instant(zone)
		} else if !f.fallBack {
			return 0, false
		}
	}
	return ParseTimestamp(b, zone)
}

// ParseTimestampNTZ refuses a time that names a zone.
func (f *TimeFormats) ParseTimestampNTZ(b []byte) (int64, bool) {
	var moment Moment
	var ok bool
	if pattern := f.patterns[2]; pattern != nil {
		moment, ok = pattern.Parse(b)
	} else {
		moment, ok = ParseMoment(b)
	}
	local, fits := civil.Join(moment.Days, moment.Clock)
	return local, ok && fits && moment.Zone == nil && !moment.TimeOnly
}

// Append prints one row of a flat vector of dates or timestamps.
func (f *TimeFormats) Append(dst []byte, v *vector.Vector, row int, zone *civil.Zone) []byte {
	instant := v.Integer(row)
	if v.Type.Kind == types.DateKind {
		instant *= civil.Day
	}
	if v.Type.Kind != types.TimestampKind {
		zone = civil.UTC
	}
	printed, ok := f.patterns[v.Type.Kind-types.DateKind].Append(dst, instant, zone)
	if !ok {
		panic(UnknownZoneName(zone))
	}
	return printed
}
