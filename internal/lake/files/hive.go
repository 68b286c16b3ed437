package files

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/column/decimal"
	"github.com/carbidesql/carbide/internal/column/types"
)

// defaultPartition stands for NULL in a folder's name.
const defaultPartition = "__HIVE_DEFAULT_PARTITION__"

// appendEscaped appends text as it is spelled in a folder's name.
func appendEscaped(name, text []byte) []byte {
	for _, c := range text {
		if c < ' ' || c == 0x7f || strings.IndexByte("\"#%'*/:=?\\{[]^", c) >= 0 {
			name = fmt.Appendf(name, "%%%02X", c)
		} else {
			name = append(name, c)
		}
	}
	return name
}

// unescape undoes appendEscaped. A % without two hexadecimal digits is itself.
// Each escape is one character, not a byte of UTF-8, because Spark reads it so.
func unescape(name string) string {
	if !strings.Contains(name, "%") {
		return name
	}
	var text strings.Builder
	for i := 0; i < len(name); i++ {
		if name[i] == '%' && i+2 < len(name) {
			if code, err := strconv.ParseUint(name[i+1:i+3], 16, 8); err == nil {
				text.WriteRune(rune(code))
				i += 2
				continue
			}
		}
		text.WriteByte(name[i])
	}
	return text.String()
}

var (
	decimalPattern   = regexp.MustCompile(`^[+-]?(\d*)\.?(\d*)(?:[eE]([+-]?\d{1,4}))?$`)
	doublePattern    = regexp.MustCompile(`^[+-]?(NaN|Infinity|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?[dDfF]?)$`)
	timestampPattern = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d)?$`)
)

// inferPartitionType returns the narrowest type for a value in a folder's name.
func inferPartitionType(raw string) types.Type {
	n, err := strconv.ParseInt(raw, 10, 64)
	switch {
	case raw == defaultPartition:
		return types.Null
	case err == nil && n == int64(int32(n)):
		return types.Int
	case err == nil:
		return types.Long
	case errors.Is(err, strconv.ErrRange) || doublePattern.MatchString(raw):
		if digits := wholeDigits(raw); digits > 0 && digits <= decimal.MaxPrecision {
			return types.Decimal(digits, 0)
		}
		if doublePattern.MatchString(raw) {
			return types.Double
		}
	}
	if _, err := time.Parse(time.DateOnly, raw); err == nil {
		return types.Date
	}
	if text := unescape(raw); timestampPattern.MatchString(text) {
		if _, err := time.Parse(time.DateTime, text); err == nil {
			return types.Timestamp
		}
	}
	return types.String
}

// wholeDigits counts the digits of a number written without a fraction, such
// as 1.5e3, and is zero for anything else.
func wholeDigits(raw string) int {
	parts := decimalPattern.FindStringSubmatch(raw)
	if parts == nil {
		return 0
	}
	exponent, _ := strconv.Atoi(parts[3]) // none is zero
	zeros := exponent - len(parts[2])
	if zeros < 0 {
		return 0
	}
	return max(len(strings.TrimLeft(parts[1]+parts[2], "0")), 1) + zeros
}

// widenPartitionType returns the type that holds the values of both without loss.
func widenPartitionType(a, b types.Type) types.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.NullKind:
		return b
	case b.Kind == types.DecimalKind:
		digits := map[types.Kind]int{types.IntKind: 10, types.LongKind: 20}[a.Kind]
		return types.Decimal(max(digits, a.Precision, b.Precision), 0)
	case a.Kind == b.Kind, a.Kind == types.IntKind && b.Numeric(), a.Kind == types.DateKind:
		return b
	default:
		return types.String
	}
}
