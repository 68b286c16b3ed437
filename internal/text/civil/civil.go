// Package civil does the arithmetic of the proleptic Gregorian calendar and of
// time zones, on days and microseconds since 1970-01-01.
package civil

import "math/bits"

// The lengths of the fixed units, in microseconds.
const (
	Millisecond = 1000
	Second      = 1000 * Millisecond
	Minute      = 60 * Second
	Hour        = 60 * Minute
	Day         = 24 * Hour
)

// Both conversions count from a 1 March so long ago that every date has a
// positive number, and unsigned division by constants is enough.
const (
	daysPerEra  = 146097 // 400 years
	erasAdded   = 1 << 24
	yearsAdded  = 400 * erasAdded
	daysToEpoch = 719468 + daysPerEra*erasAdded
)

// Days returns the day number of a date. A day past the month's end runs on.
func Days(year, month, day int) int64 {
	y, m := uint64(year+yearsAdded), uint64(month-3)
	if month < 3 {
		y, m = y-1, m+12
	}
	return int64(y*1461/4-y/100+y/400+(153*m+2)/5) + int64(day-1) - daysToEpoch
}

// Date is the inverse of Days. It follows Neri and Schneider, "Euclidean affine
// functions and their application to calendar algorithms".
func Date(days int32) (year, month, day int) {
	n := 4*uint64(int64(days)+daysToEpoch) + 3
	inCentury := 2939745 * (n%daysPerEra | 3)
	sinceMarch := uint32(inCentury) / (4 * 2939745)
	packed := 2141*sinceMarch + 197913
	nextYear := int(sinceMarch+206) >> 9 // 1 from day 306, which is 1 January
	return int(100*(n/daysPerEra)+inCentury>>32) - yearsAdded + nextYear,
		int(packed>>16) - 12*nextYear, int(packed&0xffff/2141) + 1
}

// MonthLength returns the number of days in a month.
func MonthLength(year, month int) int {
	if month != 2 {
		return 30 + (month+month>>3)&1
	}
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return 28
}

// ValidDays is Days for a date that may not exist, or not fit a DATE.
func ValidDays(year, month, day int) (int32, bool) {
	if month < 1 || month > 12 || day < 1 || day > MonthLength(year, month) {
		return 0, false
	}
	days := Days(year, month, day)
	return int32(days), days == int64(int32(days))
}

// AddMonths moves a date by whole months, to the month's last day if it is too
// short. It reports whether the result fits a DATE.
func AddMonths(days, months int32) (int32, bool) {
	year, month, day := Date(days)
	total := int64(year)*12 + int64(month-1) + int64(months)
	year, month = int(FloorDiv(total, 12)), int(FloorMod(total, 12))+1
	return ValidDays(year, month, min(day, MonthLength(year, month)))
}

// Weekday returns 0 for a Monday and 6 for a Sunday.
func Weekday(days int32) int { return int(FloorMod(int64(days)+3, 7)) }

// DayOfYear returns 1 for 1 January.
func DayOfYear(days int32) int {
	year, _, _ := Date(days)
	return int(int64(days)-Days(year, 1, 1)) + 1
}

// ISOWeek returns the week of ISO 8601 that holds a date, and that week's year.
func ISOWeek(days int32) (year, week int) {
	thursday := days - int32(Weekday(days)) + 3
	year, _, _ = Date(thursday)
	return year, (DayOfYear(thursday)-1)/7 + 1
}

// Split returns the date of a wall-clock time, and the microseconds since its midnight.
func Split(local int64) (days int32, clock int64) {
	return int32(FloorDiv(local, Day)), FloorMod(local, Day)
}

// Join is the inverse of Split, for a clock of any size. It reports whether the result fits.
func Join(days int32, clock int64) (int64, bool) {
	high, low := bits.Mul64(uint64(int64(days)), Day)
	high -= uint64(int64(days>>31) & Day)
	low, carry := bits.Add64(low, uint64(clock), 0)
	high += carry + uint64(clock>>63)
	return int64(low), int64(high) == int64(low)>>63
}

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(x, by int64) int64 { return x/by + (x%by)>>63 }

// FloorMod returns what FloorDiv leaves, which is never negative.
func FloorMod(x, by int64) int64 { return x%by + (x%by)>>63&by }
