package javaregexp

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"testing"
)

func TestTheAutomatonAgreesWithPackageRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, parts ...string) (text string) {
		for range random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 3000 {
		source := join(7, "a", "b", "(?i:A)", ".", "(?s:.)", `\b`, `\B`, "^", "$", "(?m:^)", "(?m:$)", "|", "*", "+?", "{2}", "(ab|a)", "[^a]", `\s`, "é")
		tree, err := syntax.Parse(source, syntax.Perl)
		if err != nil {
			continue
		}
		a, reference := newAutomaton(tree), regexp.MustCompile(source)
		for range 20 {
			if text := join(7, "a", "b", "A", " ", "\n"); (a.search(text) == matched) != reference.MatchString(text) || a.search(text) == undecided {
				t.Fatalf("%q on %q gives %d", source, text, a.search(text))
			}
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?i)^a[b-d&&[^c]]+?\p{Lu}(?<n>x|\1)\Q.\E$`, "abbXx.")
	f.Fuzz(func(_ *testing.T, source, text string) {
		if re, err := Compile(source); err == nil && len(text) < 20 {
			_, _ = re.Find(text, -1)
		}
	})
}
