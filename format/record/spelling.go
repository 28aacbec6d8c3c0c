package record

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/internal/errs"
)

// Spelling says how text writes numbers and times, besides the plain way.
type Spelling struct {
	// Zone is that of a timestamp that names none.
	Zone string
	// The patterns are Spark's.
	DatePattern, TimestampPattern, WallClockPattern string
	// Decimal is "point" or "comma". Giving either also allows separators between thousands.
	Decimal string
	// DateOrder is "dmy", "mdy" or "ymd".
	DateOrder string
}

var (
	spacing       = []string{" ", "", "'", "", "\u00a0", "", "\u202f", ""}
	numberReaders = map[string]*strings.Replacer{
		"":      nil,
		"point": strings.NewReplacer(append(spacing, ",", "")...),
		"comma": strings.NewReplacer(append(spacing, ".", "", ",", ".")...),
	}
	numberPatterns = map[string]*regexp.Regexp{
		"point": regexp.MustCompile(`^-?[1-9]\d{0,2}([, '\x{a0}\x{202f}]\d{3})+(\.\d+)?$`),
		"comma": regexp.MustCompile(`^-?(\d+|[1-9]\d{0,2}([. '\x{a0}\x{202f}]\d{3})+)(,\d+)?$`),
	}
	pointNumber    = regexp.MustCompile(`^-?\d*\.\d+$`)
	localNumber    = regexp.MustCompile(`^[+-]?(\d+,\d+|[1-9]\d{0,2}((,\d{3})+(\.\d+)?|(\.\d{3})+,\d+|([ '\x{a0}\x{202f}]\d{3})+([.,]\d+)?))$`)
	localDate      = regexp.MustCompile(`^(\d{4}[/.]\d\d?[/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[- ][A-Z][a-z]{2}[- ]\d{4})( \d\d?:\d\d(:\d\d)?)?$`)
	dateLayouts    = map[string]string{"": "", "dmy": "2-1-2006", "mdy": "1-2-2006", "ymd": "2006-1-2"}
	dateSeparators = strings.NewReplacer("/", "-", ".", "-")
)

// speller rewrites values that follow a [Spelling] in the plain way. It leaves other text as it is.
type speller struct {
	Spelling
	zone     *time.Location
	patterns map[datatype.Kind]func(string) (string, bool)
}

// Check refuses a spelling that is not understood.
func (s Spelling) Check() error {
	_, err := newSpeller(s)
	return err
}

func newSpeller(spelling Spelling) (_ *speller, err error) {
	if _, ok := numberReaders[spelling.Decimal]; !ok {
		return nil, errs.BadValuef("The decimal mark must be point or comma, not %q.", spelling.Decimal)
	}
	if _, ok := dateLayouts[spelling.DateOrder]; !ok {
		return nil, errs.BadValuef("The date order must be dmy, mdy or ymd, not %q.", spelling.DateOrder)
	}
	s := &speller{Spelling: spelling, patterns: map[datatype.Kind]func(string) (string, bool){}}
	s.zone, err = scalar.Zone(s.Zone)
	for kind, pattern := range map[datatype.Kind]string{
		datatype.KindDate: s.DatePattern, datatype.KindTimestamp: s.TimestampPattern,
		datatype.KindTimestampNTZ: cmp.Or(s.WallClockPattern, s.TimestampPattern),
	} {
		if pattern != "" && err == nil {
			s.patterns[kind], err = scalar.PatternReader(pattern, datatype.Type{Kind: kind}, s.Zone)
		}
	}
	return s, err
}

// trimmed drops spaces, which never matter around a value that is not text.
func trimmed(text string) string {
	if text != "" && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return strings.TrimSpace(text)
}

// as respells a value that is meant to be of some kind.
func (s *speller) as(kind datatype.Kind, text string) string {
	switch text = trimmed(text); {
	case kind >= datatype.KindDate && kind <= datatype.KindTimestamp:
		return s.moment(text, kind, datatype.KindDate)
	case s.Decimal == "":
	case numberPatterns[s.Decimal].MatchString(text):
		return numberReaders[s.Decimal].Replace(text)
	case s.Decimal == "comma" && pointNumber.MatchString(text): // where 1.500 is fifteen hundred, 1.5 is no number
		return "?"
	}
	return text
}

// standard respells a value of any type.
func (s *speller) standard(text string) string {
	if text = trimmed(text); s.Decimal != "" && numberPatterns[s.Decimal].MatchString(text) {
		return numberReaders[s.Decimal].Replace(text)
	}
	return s.moment(text, datatype.KindDate, datatype.KindTimestamp)
}

func (s *speller) moment(text string, kinds ...datatype.Kind) string {
	for i := 0; len(s.patterns) > 0 && i < len(kinds); i++ {
		if read := s.patterns[kinds[i]]; read != nil {
			if plain, ok := read(text); ok {
				return plain
			}
		}
	}
	if s.DateOrder == "" || !localDate.MatchString(text) {
		return text
	}
	for _, date := range []string{dateLayouts[s.DateOrder], "2 Jan 2006", "2-Jan-2006"} {
		if day, err := time.Parse(date, dateSeparators.Replace(text)); err == nil {
			return day.Format(time.DateOnly)
		}
		for _, clock := range []string{" 15:04:05", " 15:04"} {
			if moment, err := time.Parse(date+clock, dateSeparators.Replace(text)); err == nil {
				return moment.Format(time.DateTime)
			}
		}
	}
	return text
}
