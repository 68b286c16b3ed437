//go:build !purego

package json

import "github.com/klauspost/cpuid/v2"

//go:generate go run ./_gen -out match_amd64.s -pkg json

var hasAVX2 = cpuid.CPU.Supports(cpuid.AVX2, cpuid.BMI1)

// match fills rows of tokens from the lines at p for as long as they keep to the
// template, and returns their number and the place after them.
func (t *template) match(p, end place, tokens []token, width int) (int, place) {
	if !hasAVX2 {
		return 0, p
	}
	return matchAVX2(&t.steps[0], len(t.steps), p, end, &tokens[0], uint64(width)*tokenBytes, len(tokens)/width)
}

//go:noescape
func matchAVX2(steps *step, count int, p, end place, row *token, stride uint64, most int) (rows int, next place)
