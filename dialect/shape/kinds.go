package shape

import (
	"math"
	"strconv"
	"strings"
	"time"

	"tarn/catalog/datatype"
)

// Kinds is a set of the things that a value can look like.
type Kinds uint16

// The kinds.
const (
	Text Kinds = 1 << iota
	Boolean
	Date
	Time
	Array
	Object
	// Whole numbers are small in 32 bits, large in 64, and else huge.
	small
	large
	huge
	fractional
	// A lossy number has digits that a DOUBLE would not give back. An inexact one is no DECIMAL.
	lossy
	inexact
	// An opaque place has too many keys or levels for a struct, and is kept as text.
	opaque

	Number = small | large | huge | fractional | lossy | inexact
	Moment = Date | Time
)

// A DOUBLE gives back any decimal of up to this many digits.
const doubleDigits = 15

// OfText is what a value that is not empty looks like.
func OfText(text string) Kinds {
	kinds, _, _ := classify(text, false)
	return kinds
}

// Admits reports whether a value is of these kinds, if it converts to their type at all. Literal marks one that JSON does not quote.
func (k Kinds) Admits(text string, literal bool) bool {
	if k&Date != 0 && k&Text == 0 { // converting it will check the rest
		return !literal && spelledAsMoment(text)&k != 0
	}
	kinds, _, _ := classify(text, literal)
	return kinds&^k == 0
}

func spelledAsMoment(text string) Kinds {
	const dateLength, minutesLength = 10, 16
	switch {
	case len(text) < dateLength || text[4] != '-' || text[7] != '-':
	case len(text) == dateLength:
		return Date
	case len(text) >= minutesLength:
		return Time
	}
	return 0
}

// Within returns the kinds of the values that would leave the inferred type t as it is.
func Within(t datatype.Type) Kinds {
	switch t.Kind {
	case datatype.KindBoolean:
		return Boolean
	case datatype.KindInt, datatype.KindLong:
		return small | large | lossy
	case datatype.KindDouble:
		return Number &^ lossy
	case datatype.KindDecimal:
		return Number &^ inexact
	case datatype.KindDate:
		return Date
	case datatype.KindTimestamp:
		return Moment
	}
	return math.MaxUint16
}

func classify(text string, isNumber bool) (_ Kinds, whole, scale int) {
	if kinds := spelledAsMoment(text); kinds != 0 && !isNumber {
		if _, err := ExactMoment(text, datatype.Timestamp, time.UTC); err != nil {
			return Text, 0, 0
		}
		return kinds, 0, 0
	}
	if unsigned := strings.TrimPrefix(text, "-"); unsigned != "" && unsigned[0] > '9' {
		switch {
		case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
			return Boolean, 0, 0
		case unsigned == "NaN" || strings.EqualFold(unsigned, "inf") || strings.EqualFold(unsigned, "infinity"):
			return fractional | inexact, 0, 0
		}
		return Text, 0, 0
	}
	return classifyNumber(text, isNumber)
}

// classifyNumber takes one with a leading zero or plus sign for a code, such as a postcode or phone number.
func classifyNumber(text string, isNumber bool) (kinds Kinds, _, _ int) {
	unsigned := strings.TrimPrefix(text, "-")
	whole, rest := cutDigits(unsigned)
	fraction := ""
	if rest != "" && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	switch {
	case whole == "" && fraction == "" || len(whole) > 1 && whole[0] == '0':
		return Text, 0, 0
	case rest != "":
		// Without a point or a sign, 12E5 is more likely an identifier.
		if rest[0]|' ' != 'e' || !isNumber && fraction == "" && !strings.ContainsAny(rest, "+-") {
			return Text, 0, 0
		}
		if _, err := strconv.ParseFloat(text, 64); err != nil {
			return fractional | inexact | lossy, 0, 0
		}
		kinds = fractional | inexact
	case len(whole) == len(unsigned):
		kinds = classifyWhole(text, len(whole))
	default:
		if kinds = fractional; len(whole)+len(fraction) > doubleDigits && !survivesDouble(unsigned) {
			kinds |= lossy
		}
	}
	return kinds, len(whole), len(fraction)
}

func classifyWhole(text string, digits int) Kinds {
	const smallDigits, exactInDouble = 9, 1 << 53
	if digits <= smallDigits {
		return small
	}
	switch number, err := strconv.ParseInt(text, 10, 64); {
	case err != nil:
		return huge | lossy
	case number == int64(int32(number)):
		return small
	case number > exactInDouble || number < -exactInDouble:
		return large | lossy
	}
	return large
}

// survivesDouble holds for what programs print of doubles, with up to 17 digits.
func survivesDouble(text string) bool {
	var spelled [32]byte
	number, _ := strconv.ParseFloat(text, 64) // if out of range, it is spelled otherwise
	text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	return string(strconv.AppendFloat(spelled[:0], number, 'f', -1, 64)) == text
}

func cutDigits(text string) (digits, rest string) {
	end := 0
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	return text[:end], text[end:]
}
