package job

import (
	"math"
	"strconv"
	"strings"

	"tarn/internal/errs"
)

// comparisons are the operators of a condition. Equality is of text, and order is of numbers.
var comparisons = map[string]func(left, right string) (bool, error){
	"EQUAL_TO":              func(left, right string) (bool, error) { return left == right, nil },
	"NOT_EQUAL":             func(left, right string) (bool, error) { return left != right, nil },
	"GREATER_THAN":          numeric(func(left, right float64) bool { return left > right }),
	"GREATER_THAN_OR_EQUAL": numeric(func(left, right float64) bool { return left >= right }),
	"LESS_THAN":             numeric(func(left, right float64) bool { return left < right }),
	"LESS_THAN_OR_EQUAL":    numeric(func(left, right float64) bool { return left <= right }),
}

func numeric(compare func(left, right float64) bool) func(left, right string) (bool, error) {
	return func(left, right string) (bool, error) {
		l, leftErr := strconv.ParseFloat(strings.TrimSpace(left), 64)
		r, rightErr := strconv.ParseFloat(strings.TrimSpace(right), 64)
		if leftErr != nil || rightErr != nil || math.IsNaN(l) || math.IsNaN(r) {
			return false, errs.BadValuef("The condition compares numbers, but one of its sides is not a number.")
		}
		return compare(l, r), nil
	}
}
