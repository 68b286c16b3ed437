package check

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

func counted(n int, noun, plural string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", plural)
}

func (r *Report) verdict() string {
	warnings, failed := r.counts()
	return strings.Join([]string{
		counted(len(r.Queries), "query", "queries"), counted(warnings, "warning", "warnings"),
		counted(failed, "failed assertion", "failed assertions"), counted(len(r.Errors)+len(r.Unsupported), "error", "errors"),
	}, ", ")
}

func (q Query) remarks() (lines []string) {
	for _, failed := range q.Failed {
		lines = append(lines, "failed "+failed)
	}
	for _, finding := range q.Findings {
		lines = append(lines, finding.String())
	}
	return lines
}

func (r *Report) remarks() (lines []string) {
	for i, list := range [][]string{r.Failed, r.Unsupported, r.Errors} {
		for _, text := range list {
			lines = append(lines, []string{"failed ", "cannot run: ", "error: "}[i]+text)
		}
	}
	return lines
}

// Text returns the report for a terminal.
func (r *Report) Text() string {
	var b strings.Builder
	for i, q := range r.Queries {
		title := []rune(strings.Join(strings.Fields(cmp.Or(q.Text, q.Plan)), " "))
		fmt.Fprintf(&b, "Query %d: %s\n  opens %s\n", i+1, string(title[:min(len(title), 100)]), q.share())
		for _, line := range q.remarks() {
			b.WriteString("  " + line + "\n")
		}
	}
	for _, line := range r.remarks() {
		b.WriteString(line + "\n")
	}
	return b.String() + r.verdict() + "\n"
}

// Markdown returns the report for a pull request. All that came from the user is in code blocks.
func (r *Report) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "### Carbide check: %s\n\n%s.\n", []string{"clean", "needs attention", "could not plan everything"}[r.Status()], r.verdict())
	b.WriteString(fenced("text", r.remarks()...))
	for i, q := range r.Queries {
		fmt.Fprintf(&b, "\n**Query %d** opens %s.\n%s", i+1, q.share(), fenced("text", q.remarks()...))
		fmt.Fprintf(&b, "\n<details><summary>Query and plan</summary>\n%s%s\n</details>\n", fenced("sql", q.Text), fenced("text", q.Plan))
	}
	return b.String()
}

var backquotes = regexp.MustCompile("`{3,}")

func fenced(language string, lines ...string) string {
	text, fence := strings.TrimSpace(strings.Join(lines, "\n")), "```"
	if text == "" {
		return ""
	}
	for _, run := range backquotes.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return "\n" + fence + language + "\n" + text + "\n" + fence + "\n"
}
