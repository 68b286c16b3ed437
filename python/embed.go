// Package python holds Carbide's Python code, so that the binary needs no files beside it.
package python

import "embed"

// Sources has the modules of the package carbide, as carbide/NAME.py.
//
//go:embed carbide/*.py
var Sources embed.FS

// Source returns the text of one of them.
func Source(module string) string {
	text, err := Sources.ReadFile("carbide/" + module + ".py")
	if err != nil {
		panic(err)
	}
	return string(text)
}
