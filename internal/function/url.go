package function

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
	"github.com/carbidesql/carbide/internal/text"
)

func init() {
	define("url_encode", "Escapes a string for a URL's query.", returns(types.String, StringParam).unary(encodeURL),
		Example{"url_encode('a b*~/é')", "a+b*%7E%2F%C3%A9"})
	define("url_decode", "Undoes url_encode.", urlDecoding(false), Example{"url_decode('a+b%2F')", "a b/"})
	define("try_url_decode", "Is url_decode, with NULL for invalid text.", urlDecoding(true), Example{"try_url_decode('%')", "NULL"})
	define("parse_url", "Returns the PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF of a URL, or the value of one key of its QUERY.",
		urlParsing(false), Example{"parse_url('https://example.com:8080/a?x=1&y=2', 'HOST')", "example.com"},
		Example{"parse_url('https://example.com/a?x=1&y=2', 'QUERY', 'y')", "2"})
	define("try_parse_url", "Is parse_url, with NULL for an invalid URL.", urlParsing(true), Example{"try_parse_url('a b://example.com', 'HOST')", "NULL"})
}

func encodeURL(r *runner, s string) string {
	b := r.scratch()
	for _, c := range bytesOf(validUTF8(s)) {
		switch {
		case c|0x20-'a' < 26 || c-'0' < 10 || c == '.' || c == '-' || c == '*' || c == '_':
			b = append(b, c)
		case c == ' ':
			b = append(b, '+')
		default:
			b = append(b, '%', text.UpperHex[c>>4], text.UpperHex[c&15])
		}
	}
	return r.built(b)
}

func urlDecoding(try bool) binder {
	return returns(types.String, StringParam).orErrorUnless(try).unary(func(r *runner, s string) string {
		decoded, err := url.QueryUnescape(s)
		if err != nil {
			return r.failUnless[string](try, sqlerr.InvalidURL, "%s has a malformed escape.")
		}
		return validUTF8(decoded)
	})
}

func urlParsing(try bool) binder {
	return returns(types.String, StringParam, StringParam, StringParam).optional("").withoutCasts().orNull().orRejects().trying(try).
		ternary(func(r *runner, s, name, key string) string {
			if len(r.Args) == 3 && name != "QUERY" {
				return r.null[string]()
			}
			uri, ok := text.ParseURI(s)
			if !ok {
				if r.lenient {
					return r.null[string]()
				}
				return r.fail[string](sqlerr.MalformedURL, "%s is not a valid URL. Use `try_parse_url` to get NULL instead.", r.shown(0))
			}
			part := r.partOfURL(&uri, name)
			if len(r.Args) == 3 && part.Present {
				part = r.queryValue(part.Text, key)
			}
			if !part.Present {
				return r.null[string]()
			}
			return part.Text
		})
}

func (r *runner) partOfURL(uri *text.URI, name string) (none text.URIPart) {
	switch name {
	case "PROTOCOL":
		return uri.Scheme
	case "AUTHORITY":
		return uri.Authority
	case "USERINFO":
		return uri.UserInfo
	case "HOST":
		return uri.Host
	case "PATH":
		return uri.Path
	case "QUERY":
		return uri.Query
	case "REF":
		return uri.Fragment
	case "FILE":
		if uri.Query.Present {
			uri.Path.Text = r.built(append(append(append(r.scratch(), uri.Path.Text...), '?'), uri.Query.Text...))
		}
		return uri.Path
	}
	return none
}

// queryValue finds a key, which as in Spark is a regular expression.
func (r *runner) queryValue(query, key string) (none text.URIPart) {
	if regexp.QuoteMeta(key) != key || strings.Contains(key, "&") {
		found, _ := r.findMatches(query, "(&|^)"+key+"=([^&]*)", 1)
		if len(found) == 0 || found[4] < 0 {
			return none
		}
		return text.URIPart{Text: query[found[4]:found[5]], Present: true}
	}
	for pair := range strings.SplitSeq(query, "&") {
		if rest, ok := strings.CutPrefix(pair, key); ok && strings.HasPrefix(rest, "=") {
			return text.URIPart{Text: rest[1:], Present: true}
		}
	}
	return none
}
