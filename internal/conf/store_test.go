package conf

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

func TestDeclaredDefaultsAreTheDefaultSettings(t *testing.T) {
	got, want := Default(), Default()
	seen := map[string]bool{}
	for _, setting := range Declared() {
		if err := setting.apply(got, setting.Key, setting.Default); err != nil || seen[setting.Key] {
			t.Errorf("%s: declared twice or with a bad default: %v", setting.Key, err)
		}
		seen[setting.Key] = true
	}
	got.TimeZone, got.Now = want.TimeZone, want.Now
	if len(got.ExcludedRules) == 0 {
		got.ExcludedRules = nil
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSet(t *testing.T) {
	for _, c := range []struct {
		key, value string
		want       error
	}{
		{ANSIKey, " FALSE ", nil},
		{ANSIKey, "0", sqlerr.SettingTypeMismatch},
		{TimeZoneKey, "Mars/Olympus", sqlerr.SettingTimeZone},
		{"spark.sql.shuffle.partitions", "400", nil},
		{"spark.sql.shuffle.partitions", "lots", sqlerr.SettingTypeMismatch},
		{"spark.sql.adaptive.localShuffleReader.enabled", "false", nil},
		{"spark.sql.legacy.timeParserPolicy", "corrected", nil},
		{"spark.sql.legacy.timeParserPolicy", "LEGACY", sqlerr.Unsupported},
		{"spark.sql.legacy.neverHeardOfIt", "true", sqlerr.Unsupported},
		{"spark.driver.memory", "4g", sqlerr.CannotModifySetting},
		{"spark.carbide.batchRows", "0", sqlerr.SettingTypeMismatch},
		{"my.own.key", "anything", nil},
	} {
		store := NewStore()
		err := store.Set(c.key, c.value)
		if value, stored := store.Explicit(c.key); !errors.Is(err, c.want) || stored != (err == nil) || stored && value != c.value {
			t.Errorf("Set(%s, %q) = %v and stored %q, want %v", c.key, c.value, err, value, c.want)
		}
	}
}

func TestQueriesAndForksKeepTheirSettings(t *testing.T) {
	engine := NewStore()
	if err := engine.Configure(ANSIKey, "false"); err != nil {
		t.Fatal(err)
	}
	session := engine.Fork()
	before := session.Settings()
	if err := session.Set(ANSIKey, "true"); err != nil {
		t.Fatal(err)
	}
	if before.ANSI || engine.Settings().ANSI || !session.Settings().ANSI {
		t.Error("a change reached a running query or another store, or missed its own")
	}
	if err := session.Unset(ANSIKey); err != nil || session.Settings().ANSI {
		t.Errorf("Unset did not go back to the configured value: %v", err)
	}
}

func TestParseTimeZone(t *testing.T) {
	winter := time.Date(2024, 1, 15, 0, 0, 0, 0, time.UTC)
	for id, want := range map[string]int{
		"UTC": 0, "Z": 0, "GMT": 0, "+1": 3600, "-08:00": -28800, "+0530": 19800, "GMT+8:00": 28800,
		"UTC-01:02:03": -3723, "PST": -28800, "Asia/Kathmandu": 20700, "Etc/GMT+5": -18000,
	} {
		zone, ok := ParseTimeZone(id)
		if !ok {
			t.Errorf("%s was refused", id)
		} else if _, got := winter.In(zone).Zone(); got != want {
			t.Errorf("%s is %d seconds from UTC, want %d", id, got, want)
		}
	}
	for _, id := range []string{"", "Local", "+", "+19:00", "+01:60", "+123", "++1", "+1:2:3:4", "../etc/passwd"} {
		if _, ok := ParseTimeZone(id); ok {
			t.Errorf("%q was accepted", id)
		}
	}
}
