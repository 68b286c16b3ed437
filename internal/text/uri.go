package text

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// URIPart is a part of a URI, which may be empty and yet present.
type URIPart struct {
	Text    string
	Present bool
}

// URI holds the parts of a URI, undecoded.
type URI struct{ Scheme, Authority, UserInfo, Host, Path, Query, Fragment URIPart }

// The punctuation that each part may hold, beside letters, digits and escapes.
const (
	unreservedMarks = "_-!.~'()*"
	userInfoMarks   = unreservedMarks + ";:&=+$,"
	authorityMarks  = userInfoMarks + "@"
	pathMarks       = authorityMarks + "/"
	queryMarks      = pathMarks + "?[]"
)

// ParseURI splits a URI as java.net.URI does, by RFC 2396. That is stricter
// than net/url about characters, and knows authorities that name no host.
func ParseURI(s string) (u URI, ok bool) {
	s, u.Fragment.Text, u.Fragment.Present = strings.Cut(s, "#")
	ok = madeOf(u.Fragment.Text, queryMarks)
	if at := strings.IndexAny(s, ":/?"); at >= 0 && s[at] == ':' {
		u.Scheme, s = URIPart{s[:at], true}, s[at+1:]
		ok = ok && at > 0 && u.Scheme.Text[0]|0x20-'a' < 26 && !strings.ContainsFunc(u.Scheme.Text, func(c rune) bool {
			return !isAlphanumeric(c) && c != '+' && c != '-' && c != '.'
		})
		if !strings.HasPrefix(s, "/") {
			return u, ok && s != "" && madeOf(s, queryMarks)
		}
	}
	s, u.Query.Text, u.Query.Present = strings.Cut(s, "?")
	if rest, found := strings.CutPrefix(s, "//"); found {
		authority, _, _ := strings.Cut(rest, "/")
		if s = rest[len(authority):]; authority != "" {
			u.Authority = URIPart{authority, true}
			ok = ok && (u.splitServer(authority) || madeOf(authority, authorityMarks))
		} else if s == "" && !u.Query.Present && !u.Fragment.Present {
			return u, false
		}
	}
	u.Path = URIPart{s, true}
	return u, ok && madeOf(s, pathMarks) && madeOf(u.Query.Text, queryMarks)
}

func isAlphanumeric(c rune) bool { return uint32(c|0x20-'a') < 26 || uint32(c-'0') < 10 }

func isHexDigit(c byte) bool { return isDigit(c) || c|0x20-'a' < 6 }

func madeOf(s, marks string) bool {
	for i, c := range s {
		switch {
		case isAlphanumeric(c):
		case c == '%':
			if i+2 >= len(s) || !isHexDigit(s[i+1]) || !isHexDigit(s[i+2]) {
				return false
			}
		case c > unicode.MaxASCII:
			if unicode.IsControl(c) || unicode.Is(unicode.Z, c) {
				return false
			}
		case strings.IndexByte(marks, byte(c)) < 0:
			return false
		}
	}
	return true
}

// splitServer sets the user and the host if the authority is [user@]host[:port].
func (u *URI) splitServer(authority string) bool {
	user, host, hasUser := strings.Cut(authority, "@")
	if !hasUser {
		user, host = "", user
	}
	if at := strings.LastIndexByte(host, ':'); at > strings.LastIndexByte(host, ']') {
		if _, err := strconv.ParseUint(host[at+1:], 10, 31); err != nil && at+1 < len(host) {
			return false
		}
		host = host[:at]
	}
	if !madeOf(user, userInfoMarks) || !isHost(host) {
		return false
	}
	u.UserInfo, u.Host = URIPart{user, hasUser}, URIPart{host, true}
	return true
}

var ipv4Syntax = regexp.MustCompile(`^(?:0*(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}0*(?:25[0-5]|2[0-4]\d|1?\d?\d)$`)

func isHost(host string) bool {
	if inner, ok := strings.CutPrefix(host, "["); ok {
		inner, closed := strings.CutSuffix(inner, "]")
		address, err := netip.ParseAddr(inner)
		return closed && err == nil && address.Is6()
	}
	labels, last := 0, ""
	for last = range strings.SplitSeq(strings.TrimSuffix(host, "."), ".") {
		if last == "" || last[0] == '-' || last[len(last)-1] == '-' ||
			strings.ContainsFunc(last, func(c rune) bool { return !isAlphanumeric(c) && c != '-' }) {
			return false
		}
		labels++
	}
	return labels == 1 || !isDigit(last[0]) || ipv4Syntax.MatchString(host)
}
