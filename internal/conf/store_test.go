package conf

import (
	"errors"
	"reflect"
	"testing"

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
		{"spark.sql.legacy.interval.enabled", "true", sqlerr.Unsupported},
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
