package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/carbidesql/carbide/internal/column/types"
)

// Table lays rows out as DataFrame.show does.
type Table struct {
	Names []string
	Rows  [][]string
	// Truncate, if positive, is the longest a cell may be, and aligns cells to the right.
	Truncate int
	// Vertical gives each value a line of its own.
	Vertical bool
	// More says that the result has rows beyond these.
	More bool
}

// NewTable returns a table without rows.
func NewTable(schema []types.Field) Table {
	table := Table{Names: make([]string, len(schema))}
	for i, field := range schema {
		table.Names[i] = field.Name
	}
	return table
}

const narrowestColumn = 3

var controlEscapes = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`, "\f", `\f`, "\b", `\b`, "\v", `\v`, "\a", `\a`)

func (t Table) String() string {
	names := make([]string, len(t.Names))
	for i, name := range t.Names {
		names[i] = controlEscapes.Replace(name)
	}
	rows := make([][]string, len(t.Rows))
	for r, row := range t.Rows {
		rows[r] = make([]string, len(row))
		for c, cell := range row {
			rows[r][c] = t.shorten(controlEscapes.Replace(cell))
		}
	}
	var b strings.Builder
	if t.Vertical {
		writeRecords(&b, names, rows)
	} else {
		t.writeGrid(&b, names, rows)
	}
	switch {
	case t.Vertical && len(rows) == 0:
		b.WriteString("(0 rows)")
	case t.More:
		b.WriteString(t.footer())
	}
	return b.String()
}

func (t Table) footer() string {
	if len(t.Rows) == 1 {
		return "only showing top 1 row"
	}
	return fmt.Sprintf("only showing top %d rows", len(t.Rows))
}

func (t Table) writeGrid(b *strings.Builder, names []string, rows [][]string) {
	widths, dashes := make([]int, len(names)), make([]string, len(names))
	for c, name := range names {
		widths[c] = max(narrowestColumn, width(name))
		for _, row := range rows {
			widths[c] = max(widths[c], width(row[c]))
		}
		dashes[c] = strings.Repeat("-", widths[c])
	}
	rule := "+" + strings.Join(dashes, "+") + "+\n"
	line := func(cells []string) string {
		padded := make([]string, len(cells))
		for c, cell := range cells {
			if padded[c] = cell + padding(cell, widths[c]); t.Truncate > 0 {
				padded[c] = padding(cell, widths[c]) + cell
			}
		}
		return "|" + strings.Join(padded, "|") + "|\n"
	}
	b.WriteString(rule + line(names) + rule)
	for _, row := range rows {
		b.WriteString(line(row))
	}
	b.WriteString(rule)
}

func writeRecords(b *strings.Builder, names []string, rows [][]string) {
	nameWidth, valueWidth := narrowestColumn, narrowestColumn
	for c, name := range names {
		nameWidth = max(nameWidth, width(name))
		for _, row := range rows {
			valueWidth = max(valueWidth, width(row[c]))
		}
	}
	for r, row := range rows {
		title := fmt.Sprintf("-RECORD %d", r)
		b.WriteString(title + strings.Repeat("-", max(0, nameWidth+valueWidth+5-len(title))) + "\n")
		for c, cell := range row {
			fmt.Fprintf(b, " %s%s | %s%s \n", names[c], padding(names[c], nameWidth), cell, padding(cell, valueWidth))
		}
		if len(row) == 0 {
			b.WriteString("\n")
		}
	}
}

// shorten counts in UTF-16 units, as Java does. Half a pair shows as "?".
func (t Table) shorten(cell string) string {
	if t.Truncate <= 0 || len(cell) <= t.Truncate {
		return cell
	}
	units := utf16.Encode([]rune(cell))
	if len(units) <= t.Truncate {
		return cell
	}
	keep, ellipsis := t.Truncate, ""
	if keep > len("...") {
		keep, ellipsis = keep-len("..."), "..."
	}
	if last := units[keep-1]; last >= 0xD800 && last < 0xDC00 {
		units[keep-1] = '?'
	}
	return string(utf16.Decode(units[:keep])) + ellipsis
}

func padding(cell string, to int) string { return strings.Repeat(" ", to-width(cell)) }

// fullWidth are the ranges of characters that Spark gives two columns.
var fullWidth = [...][2]rune{
	{0x1100, 0x115F}, {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3}, {0xF900, 0xFAFF},
	{0xFE10, 0xFE19}, {0xFE30, 0xFE6F}, {0xFF00, 0xFF60}, {0xFFE0, 0xFFE6},
}

func width(cell string) int {
	total := 0
	for _, r := range cell {
		total += utf16.RuneLen(r)
		for _, span := range fullWidth {
			if r >= span[0] && r <= span[1] {
				total++
			}
		}
	}
	return total
}

var htmlEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")

// HTML lays the rows out as a notebook shows a DataFrame.
func (t Table) HTML() string {
	var b strings.Builder
	line := func(tag string, cells []string, shorten func(string) string) {
		escaped := make([]string, len(cells))
		for i, cell := range cells {
			escaped[i] = withEntities(htmlEscapes.Replace(shorten(controlEscapes.Replace(cell))))
		}
		fmt.Fprintf(&b, "<tr><%s>%s</%[1]s></tr>\n", tag, strings.Join(escaped, "</"+tag+"><"+tag+">"))
	}
	b.WriteString("<table border='1'>\n")
	line("th", t.Names, func(name string) string { return name })
	for _, row := range t.Rows {
		line("td", row, t.shorten)
	}
	b.WriteString("</table>\n")
	if t.More {
		b.WriteString(t.footer() + "\n")
	}
	return b.String()
}

// entityNames are HTML 4's names for characters outside ASCII.
var entityNames = sync.OnceValue(func() map[rune]string {
	names := map[rune]string{}
	for name, character := range xml.HTMLEntity {
		if r, _ := utf8.DecodeRuneInString(character); r >= utf8.RuneSelf {
			names[r] = "&" + name + ";"
		}
	}
	return names
})

func withEntities(text string) string {
	var b strings.Builder
	for _, r := range text {
		b.WriteString(cmp.Or(entityNames()[r], string(r)))
	}
	return b.String()
}
