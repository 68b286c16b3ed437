package text

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	unicodes "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var javaSpellings = strings.NewReplacer("utf8", "utf-8", "utf16", "utf-16", "utf32", "utf-32", "cp125", "windows-125", "sjis", "shift_jis", "latin-1", "latin1", "iso8859_", "iso-8859-")

// CharsetName returns the IANA name, in lower case, for one of the names that Java gives a character set.
func CharsetName(name string) string {
	if name = javaSpellings.Replace(strings.ToLower(name)); name == "ascii" {
		return "us-ascii"
	}
	return name
}

// Charset returns the character set of a name, or nil.
func Charset(name string) encoding.Encoding {
	switch name = CharsetName(name); name {
	case "utf-8":
		return unicodes.UTF8
	case "utf-32":
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case "utf-32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case "utf-32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	}
	set, _ := ianaindex.IANA.Encoding(name) // it is nil for a name that is unknown or not implemented
	return set
}
