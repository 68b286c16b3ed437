package files

import "github.com/carbidesql/carbide/internal/text"

// Options are a reader's or writer's options.
type Options = text.Options

// NewOptions takes options as the user spelled them.
func NewOptions(given map[string]string) Options { return text.NewOptions(given) }
