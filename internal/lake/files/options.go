package files

import (
	"strings"

	"github.com/carbidesql/carbide/internal/text"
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
