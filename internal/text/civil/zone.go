package civil

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // so that the binary needs no zone files
)

// Zone converts between instants and the wall clock of one place. It remembers
// the last span of time without a transition, so it belongs to one goroutine;
// copy it to share it.
type Zone struct {
	location    *time.Location
	offset      int64
	start, last int64 // the instants for which offset holds
}

// NewZone returns a converter for a location.
func NewZone(location *time.Location) *Zone {
	z := &Zone{location: location}
	z.seek(0)
	return z
}

// Location returns the zone's rules.
func (z *Zone) Location() *time.Location { return z.location }

// Fixed reports whether the offset never changes.
func (z *Zone) Fixed() bool { return z.start == math.MinInt64 && z.last == math.MaxInt64 }

// Offset returns how many microseconds the wall clock is ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	if instant < z.start || instant > z.last {
		z.seek(instant)
	}
	return z.offset
}

func (z *Zone) seek(instant int64) {
	at := time.UnixMicro(instant).In(z.location)
	_, seconds := at.Zone()
	start, end := at.ZoneBounds()
	z.offset, z.start, z.last = int64(seconds)*Second, math.MinInt64, math.MaxInt64
	if !start.IsZero() && start.Unix() > math.MinInt64/Second {
		z.start = start.UnixMicro()
	}
	if !end.IsZero() && end.Unix() < math.MaxInt64/Second {
		z.last = end.UnixMicro() - 1
	}
}

// Local returns what the wall clock shows at an instant.
func (z *Zone) Local(instant int64) int64 { return instant + z.Offset(instant) }

// Split returns the date on the wall clock at an instant, and the microseconds
// since its midnight. Unlike Local it is right at both ends of the range.
func (z *Zone) Split(instant int64) (days int32, clock int64) {
	days, clock = Split(instant)
	carry, clock := Split(clock + z.Offset(instant))
	return days + carry, clock
}

// Instant returns when the wall clock shows a time. As in Java, a time that is
// shown twice means the first, and one that is skipped moves on by the gap.
func (z *Zone) Instant(local int64) int64 {
	if instant := local - z.offset; instant <= z.last && instant >= z.start+2*Day {
		return instant
	}
	before := z.Offset(max(local, math.MinInt64+Day) - Day)
	after := z.Offset(local - before)
	if after != before && z.Offset(local-after) == after {
		return local - after
	}
	return local - before
}

// Join is Instant for a date and a time of day. It reports whether the result fits.
func (z *Zone) Join(days int32, clock int64) (int64, bool) {
	local, ok := Join(days, clock)
	if !ok {
		local = math.MaxInt64 - Day
		if days < 0 {
			local = -local
		}
	}
	return Join(days, clock-(local-z.Instant(local)))
}

// InstantNear is Instant, except that a time shown twice keeps the given offset.
func (z *Zone) InstantNear(local, offset int64) int64 {
	if z.Offset(local-offset) == offset {
		return local - offset
	}
	return z.Instant(local)
}

// ToLocal is Local for a whole vector.
func (z *Zone) ToLocal(locals, instants []int64) {
	locals = locals[:len(instants)]
	if offset := z.offset; z.Fixed() {
		for i, instant := range instants {
			locals[i] = instant + offset
		}
		return
	}
	for i, instant := range instants {
		locals[i] = instant + z.Offset(instant)
	}
}

// shortZoneIDs are the abbreviations that Java still accepts.
var shortZoneIDs = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
	"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
	"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis",
	"IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
	"EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
}

var (
	offsetSyntax = regexp.MustCompile(`^(UTC|GMT|UT)?([+-])(?:(\d\d?)(?::(\d\d?)|:(\d\d):(\d\d))?|(\d\d)(\d\d)(\d\d)?)$`)
	regionSyntax = regexp.MustCompile(`^[A-Z][\w+-]*(/[\w+-]+)*$`)

	zonesMutex sync.RWMutex
	zones      = map[string]*time.Location{"UTC": time.UTC}
)

const maxCachedZones = 4096

// LoadLocation returns the zone that Spark means by an id: a region, one of
// Java's abbreviations, or an offset such as +02:00, GMT-8 or Z. The same id
// gives the same pointer.
func LoadLocation(id string) (*time.Location, bool) {
	zonesMutex.RLock()
	location, known := zones[id]
	zonesMutex.RUnlock()
	if !known && len(id) <= 64 {
		id = strings.Clone(id)
		location = findLocation(id)
		zonesMutex.Lock()
		defer zonesMutex.Unlock()
		if len(zones) < maxCachedZones {
			zones[id] = location
		}
	}
	return location, location != nil
}

func findLocation(id string) *time.Location {
	if long, ok := shortZoneIDs[id]; ok {
		id = long
	}
	if id == "Z" || id == "UT" || id == "GMT" {
		return time.FixedZone(id, 0)
	}
	if parts := offsetSyntax.FindStringSubmatch(id); parts != nil {
		number := func(digits string) int { n, _ := strconv.Atoi(digits); return n } // "" is 0
		hours, minutes, seconds := number(parts[3]+parts[7]), number(parts[4]+parts[5]+parts[8]), number(parts[6]+parts[9])
		total := hours*3600 + minutes*60 + seconds
		if minutes > 59 || seconds > 59 || total > 18*3600 {
			return nil
		}
		name := strings.TrimSuffix(fmt.Sprintf("%s%s%02d:%02d:%02d", parts[1], parts[2], hours, minutes, seconds), ":00")
		if parts[2] == "-" {
			total = -total
		}
		if total == 0 {
			if name = parts[1]; name == "" {
				name = "Z"
			}
		}
		return time.FixedZone(name, total)
	}
	if id == "Local" || !regionSyntax.MatchString(id) {
		return nil
	}
	location, err := time.LoadLocation(id)
	if err != nil {
		return nil
	}
	return location
}

var quarterHourZones = sync.OnceValue(func() []*time.Location {
	zones := make([]*time.Location, 2*18*4+1)
	for i := range zones {
		zones[i] = time.FixedZone("", (i-18*4)*900)
	}
	return zones
})

// OffsetLocation returns a zone that is always some seconds, at most 18 hours, ahead of UTC.
func OffsetLocation(seconds int) *time.Location {
	if seconds%900 == 0 {
		return quarterHourZones()[seconds/900+18*4]
	}
	return time.FixedZone("", seconds)
}

// UTC may be shared by goroutines, since its offset never changes.
var UTC = NewZone(time.UTC)
