package text

import (
	"maps"
	"strconv"
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Options are the options of a reader, a writer or a function, whose names ignore case. As in
// Spark, one that no format knows has no effect.
type Options struct {
	byLowerName map[string]string
	// TimeParser is the session's policy for the patterns among them.
	TimeParser conf.TimeParser
}

// All returns the options, by their names in lower case.
func (o Options) All() map[string]string { return o.byLowerName }

// NewOptions takes options as the user spelled them.
func NewOptions(given map[string]string) Options {
	o := Options{byLowerName: make(map[string]string, len(given))}
	for name, value := range given {
		o.byLowerName[strings.ToLower(name)] = value
	}
	return o
}

// Without returns the options apart from some, which the caller deals with.
func (o Options) Without(names ...string) Options {
	rest := Options{maps.Clone(o.byLowerName), o.TimeParser}
	for _, name := range names {
		delete(rest.byLowerName, strings.ToLower(name))
	}
	return rest
}

// Get returns the value of the first of the names that is set.
func (o Options) Get(names ...string) (string, bool) {
	for _, name := range names {
		if value, ok := o.byLowerName[strings.ToLower(name)]; ok {
			return value, true
		}
	}
	return "", false
}

// Bool returns an option that is true or false.
func (o Options) Bool(name string, otherwise bool) (bool, error) {
	switch value, ok := o.Get(name); {
	case !ok:
		return otherwise, nil
	case strings.EqualFold(value, "true"), strings.EqualFold(value, "false"):
		return strings.EqualFold(value, "true"), nil
	default:
		return false, sqlerr.InvalidOption.New("The option `%s` must be true or false, not '%s'.", name, value)
	}
}

// Flags sets each of the Booleans whose option is given.
func (o Options) Flags(flags map[string]*bool) (err error) {
	for name, flag := range flags {
		if *flag, err = o.Bool(name, *flag); err != nil {
			return err
		}
	}
	return nil
}

// Integer returns an option that is a whole number.
func (o Options) Integer(name string, otherwise int) (int, error) {
	value, ok := o.Get(name)
	if !ok {
		return otherwise, nil
	}
	n, err := strconv.Atoi(value)
	if err != nil {
		return 0, sqlerr.InvalidOption.New("The option `%s` must be a whole number, not '%s'.", name, value)
	}
	return n, nil
}

// Choice returns which of the choices an option is, whatever its case.
func (o Options) Choice(name, otherwise string, choices ...string) (string, error) {
	value, ok := o.Get(name)
	if !ok {
		return otherwise, nil
	}
	for _, choice := range choices {
		if strings.EqualFold(value, choice) {
			return choice, nil
		}
	}
	return "", sqlerr.InvalidOption.New("The option `%s` must be one of %s, not '%s'.", name, strings.Join(choices, ", "), value)
}

// Refuse fails if an option that Spark documents and Carbide lacks is set. Each
// is given as "name", or as "name=value" to accept the value that asks for what
// happens anyway.
func (o Options) Refuse(format string, unsupported ...string) error {
	for _, option := range unsupported {
		name, harmless, hasHarmless := strings.Cut(option, "=")
		if value, ok := o.Get(name); ok && (!hasHarmless || !strings.EqualFold(value, harmless)) {
			return sqlerr.Unsupported.New("The %s option `%s` = '%s' is not supported.", format, name, value)
		}
	}
	return nil
}

// WithPrefix returns the options whose names, in lower case, begin with a prefix.
func (o Options) WithPrefix(prefix string) map[string]string {
	found := map[string]string{}
	for name, value := range o.byLowerName {
		if strings.HasPrefix(name, prefix) {
			found[name] = value
		}
	}
	return found
}
