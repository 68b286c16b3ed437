package session

import (
	"regexp"
	"strings"
	"sync"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// maxSubstitutedBytes bounds what references may add to a statement.
const maxSubstitutedBytes = 64 << 20

var settingReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(?:(\w+?):)?(\S+?)\}`) })

// substitute replaces ${key} and ${spark:key} anywhere in a statement, strings
// included, as Spark does. A key without a value leaves nothing.
func (s *Session) substitute(sql string) (_ string, err error) {
	if !strings.Contains(sql, "${") {
		return sql, nil
	}
	added := 0
	return settingReference().ReplaceAllStringFunc(sql, func(reference string) string {
		parts := settingReference().FindStringSubmatch(reference)
		switch parts[1] {
		case "", "spark", "sparkconf", "hivevar", "hiveconf":
			value, _ := s.Conf.Explicit(parts[2])
			if added += len(value); added > maxSubstitutedBytes {
				err = sqlerr.Unsupported.New("Substituting settings would add more than %d bytes to the statement.", maxSubstitutedBytes)
				return ""
			}
			if strings.Contains(value, "${") {
				err = sqlerr.Unsupported.New("The value of %s holds a reference itself, which is not supported.", reference)
			}
			return value
		case "env", "system":
			err = sqlerr.Unsupported.New("Substituting %s is not supported; only settings can be substituted.", reference)
		}
		return reference
	}), err
}
