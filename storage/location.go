// Package storage owns locations and the stores that hold their files.
//
// A [Location] is canonical from the moment it is parsed, so containment is a comparison of whole
// segments. A [Store] moves bytes and decides nothing: package metastore authorizes first.
package storage

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tarn/internal/errs"
)

// MaxLocationLength bounds a location's URL, in bytes.
const MaxLocationLength = 2048

// Location is a file or folder in a store. The zero value is nowhere: it contains nothing.
type Location struct {
	scheme, host string
	path         string // decoded; empty or "/a/b", never with a trailing slash
}

var schemes = map[string]string{
	"file": "file", "s3": "s3", "s3a": "s3", "s3n": "s3", "gs": "gs", "abfs": "abfss", "abfss": "abfss",
}

var hostPattern = regexp.MustCompile(`^([a-z0-9][a-z0-9-]*@)?[a-z0-9][a-z0-9._-]*$`)

// ParseLocation reads a URL or an absolute local path.
func ParseLocation(text string) (Location, error) {
	if len(text) > MaxLocationLength {
		return Location{}, errTooLong()
	}
	if strings.HasPrefix(text, "/") {
		return Location{scheme: "file"}.Join(text)
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return Location{}, invalidPath(text, "it is not a URL")
	}
	root := Location{scheme: schemes[parsed.Scheme], host: strings.ToLower(parsed.Host)}
	_, hasPassword := parsed.User.Password()
	switch {
	case hasPassword:
		return Location{}, invalidPath(parsed.Redacted(), "it holds a secret")
	case root.scheme == "" || parsed.Opaque != "":
		return Location{}, invalidPath(text, "it must start with file:///, s3://, abfss:// or gs://")
	case strings.ContainsAny(text, "?#"):
		return Location{}, invalidPath(text, "write ? as %3F and # as %23")
	case root.scheme == "file" && root.host != "":
		return Location{}, invalidPath(text, "a local path takes three slashes, as in file:///data")
	case root.scheme != "file" && root.host == "":
		return Location{}, invalidPath(text, "it names no bucket")
	case (root.scheme == "abfss") != (parsed.User != nil):
		return Location{}, invalidPath(text, "abfss://, and no other scheme, takes container@account")
	case parsed.User != nil:
		root.host = strings.ToLower(parsed.User.String()) + "@" + root.host
	}
	if root.scheme != "file" && !hostPattern.MatchString(root.host) {
		return Location{}, invalidPath(text, "a bucket's name has only letters, digits, periods, hyphens and underscores")
	}
	return root.Join(parsed.Path)
}

// LocalLocation is the location of a path on this machine.
func LocalLocation(path string) (Location, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return Location{}, err
	}
	return ParseLocation(absolute)
}

func invalidPath(text, reason string) error {
	return errs.Invalidf("INVALID_PATH", "The path %q is not valid: %s.", text, reason)
}

// Join appends a decoded path that came from outside. The result always lies inside l.
func (l Location) Join(relative string) (Location, error) {
	if !utf8.ValidString(relative) || strings.ContainsFunc(relative, unicode.IsControl) {
		return Location{}, invalidPath(relative, "it holds a control character or is not UTF-8")
	}
	segments := []string{relative}
	if relative == "" || strings.Contains(relative, "/") {
		segments = strings.FieldsFunc(relative, isSlash)
	}
	if slices.Contains(segments, "..") || slices.Contains(segments, ".") {
		return Location{}, invalidPath(relative, "it has a . or .. segment")
	}
	// Azure reads a backslash as a slash and drops a segment's last period, which would give one file two names.
	if l.scheme == "abfss" && (strings.Contains(relative, `\`) || strings.Contains(relative+"/", "./")) {
		return Location{}, invalidPath(relative, "on Azure, no segment may hold a backslash or end in a period")
	}
	joined := l.Child(segments...)
	const longestEscape = 3 // spelling out every URL would be much of the work of opening a table
	if longestEscape*len(joined.path)+len(l.scheme+"://")+len(l.host) > MaxLocationLength && len(joined.String()) > MaxLocationLength {
		return Location{}, errTooLong()
	}
	return joined, nil
}

func isSlash(r rune) bool { return r == '/' }

func errTooLong() error {
	return errs.Limitf("A location may be at most %d bytes long.", MaxLocationLength)
}

// Parent is the folder that holds l. A store's root is its own parent.
func (l Location) Parent() Location {
	l.path = l.path[:max(strings.LastIndexByte(l.path, '/'), 0)]
	return l
}

// Root is the bucket or container that holds l, or the machine's root folder.
func (l Location) Root() Location { return Location{scheme: l.scheme, host: l.host} }

// Child appends segments that Tarn made itself, such as ids.
func (l Location) Child(segments ...string) Location {
	if len(segments) > 0 {
		l.path += "/" + strings.Join(segments, "/")
	}
	return l
}

// IsZero reports whether l is nowhere.
func (l Location) IsZero() bool { return l.scheme == "" }

// Scheme is one of file, s3, abfss and gs.
func (l Location) Scheme() string { return l.scheme }

// Host is the bucket, or container@account on Azure.
func (l Location) Host() string { return l.host }

// Path is the decoded path: empty at a store's root, and otherwise with a leading slash.
func (l Location) Path() string { return l.path }

// Name is the last segment.
func (l Location) Name() string { return l.path[strings.LastIndexByte(l.path, '/')+1:] }

// Contains reports whether other is l or lies inside it.
func (l Location) Contains(other Location) bool {
	rest, ok := strings.CutPrefix(other.path, l.path)
	return ok && !l.IsZero() && l.scheme == other.scheme && l.host == other.host && (rest == "" || rest[0] == '/')
}

// Overlaps reports whether either location contains the other, once both are [Location.Folded].
func (l Location) Overlaps(other Location) bool {
	l, other = l.Folded(), other.Folded()
	return l.Contains(other) || other.Contains(l)
}

// Folded is the same for all locations that one policy can open. Some S3 stores match a policy's paths
// without regard to case, though their files differ by it.
func (l Location) Folded() Location {
	if l.scheme == "s3" {
		l.path = strings.ToLower(strings.ToUpper(l.path))
	}
	return l
}

// String is the canonical URL, or empty for the zero value.
func (l Location) String() string {
	if l.IsZero() {
		return ""
	}
	return l.scheme + "://" + l.host + (&url.URL{Path: l.path}).EscapedPath()
}

// MarshalText implements [encoding.TextMarshaler].
func (l Location) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *Location) UnmarshalText(text []byte) (err error) {
	*l, err = ParseLocation(string(text))
	return err
}
