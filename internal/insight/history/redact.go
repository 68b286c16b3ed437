package history

import (
	"regexp"
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
)

const (
	secretName = `(?i)[\w.]*(?:` + conf.SecretWords + `)[\w.]*`
	quoted     = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`
)

// secrets match what leads up to a secret as their first group, and then the secret.
var secrets = []*regexp.Regexp{
	regexp.MustCompile(`(` + secretName + "['\"`]?" + `\s*(?:=>?|:)?\s*)(?:` + quoted + `)`),
	regexp.MustCompile(`(` + secretName + `(?:#\d+)?\s*=\s*)[^\s)&'"][^)&\n]*`),
	regexp.MustCompile(`(EqualTo\(` + secretName + `,)[^)]*`),
	regexp.MustCompile(`(://[^/\s:@]+:)[^/\s@]+(?:@)`),
	regexp.MustCompile(`((?i)aes_(?:en|de)crypt\()(?s:.*)`),
}

// suspicious spares most texts the slow patterns.
var suspicious = append(strings.Split(conf.SecretStems, "|"), "@", "aes_")

// redactor removes from texts what looks like a secret, and the values of secret settings.
type redactor struct{ known []string }

func newRedactor(settings map[string]string) (r redactor, shown map[string]string) {
	shown = make(map[string]string, len(settings))
	for key, value := range settings {
		if shown[key] = conf.Redact(key, value); shown[key] != value && len(value) > 5 {
			r.known = append(r.known, value)
		}
	}
	return r, shown
}

func (r redactor) text(text string) string {
	for _, value := range r.known {
		text = strings.ReplaceAll(text, value, conf.Redacted)
	}
	lower := strings.ToLower(text)
	for _, word := range suspicious {
		if strings.Contains(lower, word) {
			for _, pattern := range secrets {
				text = pattern.ReplaceAllString(text, "${1}"+conf.Redacted)
			}
			break
		}
	}
	return strings.ToValidUTF8(text, "?")
}

// Redact returns a text without what looks like a secret.
func Redact(text string) string { return redactor{}.text(text) }

// lines is text for a plan, each of whose lines stands alone.
func (r redactor) lines(plan string) string {
	var b strings.Builder
	for line := range strings.Lines(plan) {
		b.WriteString(r.text(clip(strings.TrimSuffix(line, "\n"), mostLineBytes)) + "\n")
	}
	return b.String()
}

func (r redactor) graph(op *Operator) {
	op.Name, op.Line = r.text(op.Name), r.text(op.Line)
	for _, input := range op.Inputs {
		r.graph(input)
	}
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
