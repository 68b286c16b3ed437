// Package docs keeps the manual's reference pages in step with the code.
package docs

import (
	"flag"
	"fmt"
	"html"
	"os"
	"strings"
	"testing"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/function"
)

var rewrite = flag.Bool("rewrite", false, "write the generated pages")

const generated = "<!-- Written by `go test ./docs -rewrite`. -->\n\n"

func TestFunctionsPageIsCurrent(t *testing.T) {
	var scalar, aggregate strings.Builder
	for _, name := range function.Names() {
		definition, rows := function.Lookup(name), &scalar
		if definition.Name != name || len(definition.Examples) == 0 {
			continue
		}
		if definition.BindAggregate != nil {
			rows = &aggregate
		}
		names := []string{code(name)}
		for _, alias := range definition.Aliases {
			names = append(names, code(alias))
		}
		example := definition.Examples[0]
		fmt.Fprintf(rows, "| %s | %s | %s | %s |\n", strings.Join(names, ", "), cell(definition.Doc), code(example.SQL), code(example.Want))
	}
	const header = "| Name | What it does | Example | Gives |\n|---|---|---|---|\n"
	compare(t, "functions.md", "# Functions\n\n"+generated+
		"`SHOW FUNCTIONS` and `DESCRIBE FUNCTION EXTENDED name` give the same in SQL. [Queries](queries.md) covers generators\n"+
		"and window functions, and [Compatibility](compatibility.md) lists the functions that are missing.\n\n"+
		"## Scalar functions\n\n"+header+scalar.String()+"\n## Aggregate functions\n\n"+header+aggregate.String())
}

func TestSettingsPageIsCurrent(t *testing.T) {
	t.Setenv("CARBIDE_HOME", "/CARBIDE_HOME")
	var effective strings.Builder
	sharing := map[string][]string{}
	for _, setting := range conf.Declared() {
		value := strings.Replace(setting.Default, "/CARBIDE_HOME", "$CARBIDE_HOME", 1)
		if setting.Key == conf.TimeZoneKey {
			value = ""
		}
		switch setting.Doc {
		case conf.OnlyDefault:
			sharing[setting.Doc] = append(sharing[setting.Doc], code(setting.Key+"="+value))
		case conf.ReadByClient, conf.NoEffect:
			sharing[setting.Doc] = append(sharing[setting.Doc], code(setting.Key))
		default:
			fmt.Fprintf(&effective, "| %s | %s | %s |\n", code(setting.Key), code(value), cell(setting.Doc))
		}
	}
	list := func(doc string) string { return "- " + strings.Join(sharing[doc], "\n- ") + "\n" }
	compare(t, "settings.md", "# Settings\n\n"+generated+
		"Change a setting with `--conf KEY=VALUE`, `SET` or `spark.conf.set`. One that is not on this page is accepted and has\n"+
		"no effect, unless it is of a family that changes results, such as `spark.sql.legacy.*`. Then it is refused.\n\n"+
		"| Key | Default | Effect |\n|---|---|---|\n"+effective.String()+
		"\n## Only the default\n\nAnother value would change results, and is refused.\n\n"+list(conf.OnlyDefault)+
		"\n## Read by the PySpark client\n\n"+list(conf.ReadByClient)+
		"\n## Without effect\n\n"+list(conf.NoEffect))
}

var cellEscapes = strings.NewReplacer("|", `\|`, "\n", " ", "\t", " ")

func cell(text string) string {
	return strings.NewReplacer("*", `\*`, "&#39;", "'", "&#34;", `"`).Replace(cellEscapes.Replace(html.EscapeString(text)))
}

func code(text string) string {
	switch text = cellEscapes.Replace(text); {
	case text == "":
		return ""
	case strings.Contains(text, "`"):
		return "`` " + text + " ``"
	}
	return "`" + text + "`"
}

func compare(t *testing.T, page, want string) {
	if *rewrite {
		if err := os.WriteFile(page, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(page); err != nil || string(got) != want {
		t.Errorf("%s is out of date (%v). Run: go test ./docs -rewrite", page, err)
	}
}
