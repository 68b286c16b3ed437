package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// maxAlternatives limits what the braces of one glob may multiply to.
const maxAlternatives = 100_000

const globSigns = `*?[{\`

// expand returns the paths that a glob matches, in order, or else the path itself.
func expand(path string) ([]string, error) {
	if !strings.ContainsAny(path, globSigns) {
		return []string{path}, nil
	}
	if _, err := os.Lstat(path); err == nil {
		return []string{path}, nil
	}
	patterns, err := alternatives(path)
	if err != nil {
		return nil, err
	}
	var matches []string
	for _, pattern := range patterns {
		found, err := filepath.Glob(pattern)
		if err != nil {
			return nil, badGlob(path)
		}
		matches = append(matches, slices.DeleteFunc(found, func(match string) bool { return revealsHidden(pattern, match) })...)
	}
	if len(matches) == 0 {
		return []string{path}, nil
	}
	slices.Sort(matches)
	return slices.Compact(matches), nil
}

// revealsHidden reports whether a wildcard stood for the start of a hidden name.
func revealsHidden(pattern, match string) bool {
	for ; filepath.Dir(match) != match; pattern, match = filepath.Dir(pattern), filepath.Dir(match) {
		if name := filepath.Base(match); hidden(name) && filepath.Base(pattern)[0] != name[0] {
			return true
		}
	}
	return false
}

// alternatives rewrites a Hadoop glob, which has {a,b} and [!a], as Go patterns.
func alternatives(glob string) ([]string, error) {
	var done []string
	for pending := []string{strings.ReplaceAll(glob, "[!", "[^")}; len(pending) > 0; {
		pattern := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		marks := firstBraces(pattern)
		if marks == nil {
			if _, err := filepath.Match(pattern, ""); err != nil {
				return nil, badGlob(glob)
			}
			done = append(done, pattern)
		}
		for i := 1; i < len(marks); i++ {
			pending = append(pending, pattern[:marks[0]]+pattern[marks[i-1]+1:marks[i]]+pattern[marks[len(marks)-1]+1:])
		}
		if len(done)+len(pending) > maxAlternatives {
			return nil, sqlerr.Unsupported.New("The glob %s has more than %d alternatives.", glob, maxAlternatives)
		}
	}
	return done, nil
}

// firstBraces returns the places of the first outer pair of braces and its commas.
func firstBraces(pattern string) []int {
	var marks []int
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				marks = append(marks, i)
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth > 0:
			if depth--; depth == 0 {
				return append(marks, i)
			}
		}
	}
	return nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, err := filepath.Match(pattern, name)
		return err == nil && matched
	})
}

func badGlob(glob string) error {
	return sqlerr.PathNotFound.New("The glob %s is malformed. Put a backslash before a [ that is part of a name.", glob)
}
