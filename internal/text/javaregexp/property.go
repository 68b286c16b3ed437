package javaregexp

import (
	"slices"
	"strings"
	"unicode"
)

var posixClasses = []string{"Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit", "Space"}

var unicodeShorthands = map[rune]string{'d': "digit", 'w': "word", 's': "space"}

// unicodeProperties lists, under all the names that a property has, the tables of package unicode that make it up.
var unicodeProperties = map[string]string{
	"letter": "L", "digit": "Nd", "letterordigit": "L Nd", "punctuation punct": "P", "control cntrl isocontrol": "Cc", "titlecase": "Lt",
	"alphabetic alpha": "L Nl Other_Alphabetic", "alnum": "L Nl Other_Alphabetic Nd", "word": "L Nl Other_Alphabetic M Nd Pc Join_Control",
	"lowercase lower": "Ll Other_Lowercase", "uppercase upper": "Lu Other_Uppercase", "whitespace space": "White_Space", "spacechar": "Z",
	"ideographic": "Ideographic", "hexdigit xdigit": "Nd Hex_Digit", "joincontrol": "Join_Control",
}

// blocks are the commonly named blocks of Unicode.
var blocks = map[string][2]rune{
	"basiclatin": {0, 0x7f}, "latin1supplement": {0x80, 0xff}, "latinextendeda": {0x100, 0x17f}, "latinextendedb": {0x180, 0x24f},
	"combiningdiacriticalmarks": {0x300, 0x36f}, "greek": {0x370, 0x3ff}, "cyrillic": {0x400, 0x4ff}, "hebrew": {0x590, 0x5ff},
	"arabic": {0x600, 0x6ff}, "devanagari": {0x900, 0x97f}, "thai": {0xe00, 0xe7f}, "generalpunctuation": {0x2000, 0x206f},
	"currencysymbols": {0x20a0, 0x20cf}, "cjksymbolsandpunctuation": {0x3000, 0x303f}, "hiragana": {0x3040, 0x309f}, "katakana": {0x30a0, 0x30ff},
	"cjkunifiedideographs": {0x4e00, 0x9fff}, "hangulsyllables": {0xac00, 0xd7af}, "emoticons": {0x1f600, 0x1f64f},
}

// looseName is the form in which names of scripts, blocks and properties are compared.
func looseName(name string) string { return nameSeparators.Replace(strings.ToLower(name)) }

var nameSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

func setOfTable(table *unicode.RangeTable) (set charSet) {
	add := func(low, high, stride rune) {
		if stride == 1 {
			set = append(set, [2]rune{low, high})
			return
		}
		for c := low; c <= high; c += stride {
			set = append(set, [2]rune{c, c})
		}
	}
	for _, r := range table.R16 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	for _, r := range table.R32 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	return set
}

// unicodeProperty returns the characters of a binary property, or nil.
func unicodeProperty(name string) (set charSet) {
	for names, tables := range unicodeProperties {
		if !slices.Contains(strings.Fields(names), looseName(name)) {
			continue
		}
		for table := range strings.FieldsSeq(tables) {
			if category := unicode.Categories[table]; category != nil {
				set = append(set, setOfTable(category)...)
			} else {
				set = append(set, setOfTable(unicode.Properties[table])...)
			}
		}
	}
	return set
}

func script(name string) charSet {
	for known, table := range unicode.Scripts {
		if looseName(known) == looseName(name) {
			return setOfTable(table)
		}
	}
	return nil
}

// property reads what follows \p.
func (t *translator) property() charSet {
	name := string(t.next())
	if name == "{" {
		name = t.until("}")
	}
	kind, short, qualified := strings.Cut(name, "=")
	if !qualified {
		kind, short = "", name
		for _, prefix := range []string{"Is", "In", "java"} {
			if rest, ok := strings.CutPrefix(name, prefix); ok {
				kind, short = prefix, rest
			}
		}
	}
	var set charSet
	switch block, isBlock := blocks[looseName(short)]; {
	case kind == "In" || kind == "blk" || kind == "block":
		if isBlock {
			set = charSet{block}
		}
	case kind == "sc" || kind == "script":
		set = script(short)
	case unicode.Categories[short] != nil:
		set = setOfTable(unicode.Categories[short])
	case name == "javaWhitespace":
		set = setOf("[\t-\r\x1c-\x20\u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]")
	case slices.Contains(posixClasses, name) && (!t.unicodeClasses || name == "ASCII"):
		set = setOf("[[:" + strings.ToLower(name) + ":]]")
	case kind != "" || slices.Contains(posixClasses, name):
		set = append(unicodeProperty(short), script(short)...)
	default:
		t.invalid("it has the unknown property " + name)
	}
	if set == nil {
		t.refuse("The property " + name)
	}
	return set
}
