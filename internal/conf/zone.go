package conf

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines without a zone database
)

// shortZones are the old three-letter ids that Java, and so Spark, still takes.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
	"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
	"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis",
	"IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
	"EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
}

var regions sync.Map // of name to *time.Location

// ParseTimeZone returns the zone for one of Spark's ids: a region such as
// Europe/Paris, or an offset such as +01:00, UTC+1 or Z.
func ParseTimeZone(id string) (*time.Location, bool) {
	if long, ok := shortZones[id]; ok {
		id = long
	}
	if id == "UTC" || id == "UT" || id == "Z" {
		return time.UTC, true
	}
	for _, prefix := range []string{"", "UTC", "GMT", "UT"} {
		if offset, ok := strings.CutPrefix(id, prefix); ok && offset != "" && (offset[0] == '+' || offset[0] == '-') {
			return parseOffset(offset)
		}
	}
	if zone, ok := regions.Load(id); ok {
		return zone.(*time.Location), true
	}
	if id == "" || id == "Local" {
		return nil, false
	}
	zone, err := time.LoadLocation(id)
	if err != nil {
		return nil, false
	}
	regions.Store(id, zone)
	return zone, true
}

// parseOffset reads a sign and h, hh, hhmm, hhmmss, h:m, hh:mm or hh:mm:ss.
func parseOffset(offset string) (*time.Location, bool) {
	parts := strings.Split(offset[1:], ":")
	if digits := parts[0]; len(parts) == 1 && len(digits) == 4 {
		parts = []string{digits[:2], digits[2:]}
	} else if len(parts) == 1 && len(digits) == 6 {
		parts = []string{digits[:2], digits[2:4], digits[4:]}
	}
	if len(parts) > 3 {
		return nil, false
	}
	seconds := 0
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 8)
		if err != nil || len(part) > 2 || n > 59 {
			return nil, false
		}
		seconds += int(n) * [...]int{3600, 60, 1}[i]
	}
	if seconds > 18*3600 {
		return nil, false
	}
	if seconds == 0 {
		return time.UTC, true
	}
	if offset[0] == '-' {
		seconds = -seconds
	}
	return time.FixedZone(offsetName(seconds), seconds), true
}

func offsetName(seconds int) string {
	layout := "-07:00"
	if seconds%60 != 0 {
		layout = "-07:00:00"
	}
	return time.Unix(0, 0).In(time.FixedZone("", seconds)).Format(layout)
}

// machineZone returns the id of the machine's zone. Go knows its rules but not
// its name, which clients need.
func machineZone() string {
	link, _ := os.Readlink("/etc/localtime")
	debian, _ := os.ReadFile("/etc/timezone")
	for _, id := range []string{strings.TrimPrefix(os.Getenv("TZ"), ":"), link, strings.TrimSpace(string(debian))} {
		if _, region, ok := strings.Cut(id, "zoneinfo/"); ok {
			id = region
		}
		if _, ok := ParseTimeZone(id); ok {
			return id
		}
	}
	if _, offset := time.Now().Zone(); offset != 0 {
		return offsetName(offset)
	}
	return "UTC"
}
