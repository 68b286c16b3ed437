package conf

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// The keys that the history reads.
const (
	AppNameKey = "spark.app.name"
	SLAKey     = "carbide.sla"
	WebhookKey = "carbide.alerts.webhook"
	HistoryKey = "carbide.history.enabled"
)

// SecretWords is a pattern for the names of secrets. Each that it matches has one of SecretStems in it.
const (
	SecretWords = `secret|password|token|credential|webhook|(?:access|account|api|private)[._]?key`
	SecretStems = `secret|password|token|credential|webhook|access|account|api|private`
)

// Redacted stands in for a secret.
const Redacted = "*********(redacted)"

var secret = regexp.MustCompile(`(?i)` + SecretWords)

// Redact returns what may be shown of a setting or option.
func Redact(key, value string) string {
	if secret.MatchString(key) || secret.MatchString(value) || strings.Contains(strings.ToLower(key), "url") {
		return Redacted
	}
	return value
}

// ParseDuration reads seconds, or a time such as 45m or 1h30m. The empty text is zero.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, " ", ""), "min", "m")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil || text == "" {
		return time.Duration(seconds * 1e9), nil
	}
	return time.ParseDuration(text)
}

func monitoring() []Setting {
	return []Setting{
		{AppNameKey, "", "The job's name in the history, by which its runs are compared.", func(*Settings, string, string) error { return nil }},
		{HistoryKey, "true", "Record queries in the history, and alert when they slow down.", boolean(func(*Settings, bool) {})},
		{SLAKey, "", "The time, such as 45m, that no query of the job should take. A trend towards it alerts.", func(_ *Settings, key, value string) error {
			if limit, err := ParseDuration(value); err != nil || limit < 0 {
				return sqlerr.SettingTypeMismatch.New("%s takes a time such as 90s, 45m or 1h30m, not '%s'.", key, value)
			}
			return nil
		}},
		{WebhookKey, "", "A URL to which each alert is posted as JSON.", func(_ *Settings, key, value string) error {
			if address, err := url.Parse(value); value != "" && (err != nil || address.Scheme != "http" && address.Scheme != "https") {
				return sqlerr.SettingTypeMismatch.New("%s takes an http or https URL.", key)
			}
			return nil
		}},
	}
}
