package files

import (
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
	"github.com/carbidesql/carbide/internal/text/civil"
)

// Options are a reader's or writer's options.
type Options = text.Options

// NewOptions takes options as the user spelled them. Later ones replace earlier ones.
func NewOptions(layers ...map[string]string) Options {
	all := map[string]string{}
	for _, given := range layers {
		for name, value := range given {
			all[strings.ToLower(name)] = value
		}
	}
	return text.NewOptions(all)
}

// inZone returns the settings under the option timeZone.
func inZone(settings *conf.Settings, options Options) (*conf.Settings, error) {
	name, ok := options.Get("timeZone")
	if !ok {
		return settings, nil
	}
	zoned := *settings
	if zoned.TimeZone, ok = civil.LoadLocation(name); !ok {
		return nil, sqlerr.InvalidTimeZone.New("The option `timeZone` must be a region or an offset, not '%s'.", name)
	}
	return &zoned, nil
}
