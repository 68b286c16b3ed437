//go:build !amd64 || purego

package json

// match leaves every record to decoder.object.
func (t *template) match(p, _ place, _ []token, _ int) (int, place) { return 0, p }
