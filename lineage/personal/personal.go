// Package personal recognizes personal data by how its values look.
package personal

import (
	"regexp"
	"strings"
	"unicode"
)

// minShare is how many of a column's values must be of a kind. Real columns hold typos and placeholders too.
const minShare = 0.6

// Finding is the kind of data that a column seems to hold.
type Finding struct {
	Kind string
	// Matched of the Sampled values, which leave out blank ones, are of that kind.
	Matched, Sampled int
}

// kinds is in order of certainty: a card's number would also pass for a telephone's.
var kinds = []struct {
	name    string
	matches func(value, column string) bool
}{{"email", isEmail}, {"iban", isIBAN}, {"card", isCard}, {"phone", isPhone}, {"address", isAddress}}

// Classify judges a sample of a column's values. Its name decides only where the values could be anything.
func Classify(column string, values []string) (best Finding, found bool) {
	counts, sampled := make([]int, len(kinds)), 0
	for _, value := range values {
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		sampled++
		for i, kind := range kinds {
			if kind.matches(value, column) {
				counts[i]++
				break
			}
		}
	}
	for i, count := range counts {
		if count > best.Matched {
			best = Finding{kinds[i].name, count, sampled}
		}
	}
	return best, best.Matched > 0 && float64(best.Matched) >= minShare*float64(sampled)
}

var (
	email     = regexp.MustCompile(`^[^\s@<>:/]+@[^\s@<>:/]+\.\pL{2,}$`)
	iban      = regexp.MustCompile(`^[A-Z]{2}\d\d[A-Z\d]{11,30}$`)
	card      = regexp.MustCompile(`^[2-6]\d{12,18}$`)
	phone     = regexp.MustCompile(`^\+?[\d ()./-]{7,24}$`)
	usPhone   = regexp.MustCompile(`^(1[ .-]?)?(\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}$`)
	phoneName = regexp.MustCompile(`(?i)phone|mobile|cell|fax|msisdn|(^|_)tel($|_|e)`)
	// A street is a number and then a kind of way, or a kind of way and then a number.
	street = regexp.MustCompile(`(?i)^\d+\pL?,? .*\b(street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|way|court|ct|place|pl|square|` +
		`terrace|close|crescent|highway|hwy|parkway|rue|chemin)\b|` +
		`(stra(ß|ss)e|str\.|weg|platz|gasse|allee|straat|laan|gracht|gatan|vägen|vej|gade|katu) \d+|` +
		`^(via|viale|piazza|corso|calle|avenida|paseo|plaza|rua|ulica|ul\.) \pL.*\d`)
	separators = strings.NewReplacer(" ", "", "-", "")
)

func isEmail(value, _ string) bool { return email.MatchString(value) }

func isAddress(value, _ string) bool { return len(value) < 200 && street.MatchString(value) }

// isIBAN checks ISO 13616's remainder.
func isIBAN(value, _ string) bool {
	if value = strings.ToUpper(separators.Replace(value)); !iban.MatchString(value) {
		return false
	}
	remainder := 0
	for _, r := range value[4:] + value[:4] {
		if unicode.IsDigit(r) {
			remainder = (remainder*10 + int(r-'0')) % 97
		} else {
			remainder = (remainder*100 + int(r-'A') + 10) % 97
		}
	}
	return remainder == 1
}

// isCard checks Luhn's sum.
func isCard(value, _ string) bool {
	if value = separators.Replace(value); !card.MatchString(value) {
		return false
	}
	sum := 0
	for i := range value {
		digit := int(value[len(value)-1-i]-'0') << (i % 2)
		sum += digit/10 + digit%10
	}
	return sum%10 == 0
}

// isPhone wants a country's code, North America's grouping or a telling name, since dates and ids are digits too.
func isPhone(value, column string) bool {
	digits := len(strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r
		}
		return -1
	}, value))
	international := value[0] == '+' && strings.Count(value, ".") != 1 // or it is a signed decimal
	return phone.MatchString(value) && digits >= 7 && digits <= 15 && (international || usPhone.MatchString(value) || phoneName.MatchString(column))
}
