package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Session is what one statement leaves for the next. Replace its maps instead of changing them.
type Session struct {
	Namespace analyze.Namespace `json:"namespace"`
	// TimeZone is as SET TIME ZONE takes it, or empty for UTC.
	TimeZone string `json:"time_zone,omitempty"`
	// Timeout bounds each statement, unless it is zero.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Tags is as [ParseTags] reads it.
	Tags string `json:"tags,omitempty"`
	// Views is keyed by folded name.
	Views map[string]catalog.TemporaryView `json:"views,omitempty"`
}

// NewSession returns a session in which nothing has been set.
func NewSession() Session { return Session{Namespace: analyze.DefaultNamespace} }

// Zone is the session's time zone.
func (s *Session) Zone() *time.Location {
	zone, _ := scalar.Zone(s.TimeZone) // Set has checked it
	return zone
}

// A parameter is something that SET changes.
type parameter struct {
	name, sparkName, initial string
	get                      func(*Session) string
	set                      func(*Session, string) error
}

var parameters = []parameter{
	{
		"ansi_mode", "spark.sql.ansi.enabled", "true",
		func(*Session) string { return "true" },
		func(_ *Session, value string) error {
			if !strings.EqualFold(value, "true") {
				return errs.Unsupportedf("Any ansi_mode but true")
			}
			return nil
		},
	},
	{
		TagsParameter, TagsParameter, "",
		func(s *Session) string { return s.Tags },
		func(s *Session, value string) error {
			s.Tags = value
			return CheckTags(ParseTags(value))
		},
	},
	{
		"statement_timeout", "statement_timeout", "0",
		func(s *Session) string { return strconv.Itoa(int(s.Timeout / time.Second)) },
		func(s *Session, value string) error {
			seconds, err := strconv.ParseUint(value, 10, 31)
			if err != nil {
				return errs.Invalidf("INVALID_CONF_VALUE", "statement_timeout must be a number of seconds, or 0 for the server's limit.")
			}
			s.Timeout = time.Duration(seconds) * time.Second
			return nil
		},
	},
	{
		syntax.TimeZoneParameter, "spark.sql.session.timezone", "UTC",
		func(s *Session) string { return cmp.Or(s.TimeZone, "UTC") },
		func(s *Session, value string) error {
			_, err := scalar.Zone(cmp.Or(value, " ")) // which would take the empty name for UTC
			if value == "UTC" {
				s.TimeZone = ""
			} else if err == nil {
				s.TimeZone = value
			}
			return err
		},
	},
	{
		// It only permits a cache of results, and Tarn has none.
		"use_cached_result", "use_cached_result", "false",
		func(*Session) string { return "false" },
		func(_ *Session, value string) error {
			_, err := scalar.Parse(value, datatype.Boolean)
			return err
		},
	},
}

func parameterNamed(name string) (parameter, error) {
	i := slices.IndexFunc(parameters, func(p parameter) bool { return strings.EqualFold(name, p.name) || strings.EqualFold(name, p.sparkName) })
	if i < 0 {
		return parameter{}, errs.Invalidf("CONFIG_NOT_AVAILABLE", "There is no parameter %.100q. SET lists those that there are.", name)
	}
	return parameters[i], nil
}

// Set changes a parameter, as the statement SET does.
func (s *Session) Set(name, value string) error {
	p, err := parameterNamed(name)
	if err != nil {
		return err
	}
	return p.set(s, value)
}

func (x *execution) set(set *syntax.Set) error {
	chosen := parameters
	if set.Name != "" {
		p, err := parameterNamed(set.Name)
		if err != nil {
			return err
		}
		chosen = []parameter{p}
	}
	var rows [][]any
	for _, p := range chosen {
		if set.Reset || set.Value != nil {
			if err := p.set(&x.Session, *cmp.Or(set.Value, &p.initial)); err != nil {
				return err
			}
		}
		rows = append(rows, []any{p.name, p.get(&x.Session)})
	}
	if set.Reset || set.Value != nil {
		return nil
	}
	return x.reply(datatype.FieldsOf(datatype.String, "key", "value"), rows...)
}
