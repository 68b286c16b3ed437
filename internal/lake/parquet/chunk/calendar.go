package chunk

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
)

const (
	microsPerDay = 86_400_000_000
	// epochJulianDay is the Julian day number of 1970-01-01.
	epochJulianDay = 2_440_588
	// firstGregorianDay is 1582-10-15, and firstModernDay 1900-01-01.
	firstGregorianDay = -141_427
	firstModernDay    = -25_567
)

var errOldTimestamp = errors.New("timestamps before 1900 that were written in Spark 2's calendar, outside UTC, are not supported")

// fromInt96 goes straight to microseconds: nanoseconds overflow after 2262.
func fromInt96(dst []int64, src [][12]byte) error {
	for i := range src {
		nanos, day := int64(binary.LittleEndian.Uint64(src[i][:])), int32(binary.LittleEndian.Uint32(src[i][8:]))
		dst[i] = (int64(day)-epochJulianDay)*microsPerDay + nanos/1000
	}
	return nil
}

// rebaseDay returns the Gregorian day that is spelled as day was in the Julian calendar.
func rebaseDay(day int64) int64 {
	if day >= firstGregorianDay {
		return day
	}
	// Count from 1 March of the Julian year 0, so that leap days end the years.
	const julianMarchOfYearZero, daysInFourYears = -719_470, 1461
	cycle, inCycle := floorDivide(day-julianMarchOfYearZero, daysInFourYears)
	year := min(inCycle/365, 3)
	return time.Date(int(4*cycle+year), time.March, int(1+inCycle-365*year), 0, 0, 0, 0, time.UTC).Unix() / 86_400
}

func floorDivide(x, y int64) (quotient, remainder int64) {
	if x%y < 0 {
		return x/y - 1, x%y + y
	}
	return x / y, x % y
}

func rebaseDates(dst, src []int32) error {
	for i, day := range src {
		dst[i] = int32(rebaseDay(int64(day)))
	}
	return nil
}

func rebaseTimestamps(calendar footer.Calendar) func(dst, src []int64) error {
	return func(dst, src []int64) error {
		for i, micros := range src {
			if micros < firstModernDay*microsPerDay {
				if calendar == footer.JulianElsewhere {
					return errOldTimestamp
				}
				day, inDay := floorDivide(micros, microsPerDay)
				micros = rebaseDay(day)*microsPerDay + inDay
			}
			dst[i] = micros
		}
		return nil
	}
}
