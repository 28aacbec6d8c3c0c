package analyze

import "tarn/internal/errs"

// Views, functions, aliases and stars let a short statement stand for a huge one, so all that a statement expands to is counted.
const (
	maxTerms   = 2_500_000
	maxQueries = 20_000
	// So many bytes of a stored body, or parts of a type, count as one term.
	termWeight = 16
)

// budget is what a statement has used so far, with all the bodies that it goes through.
type budget struct{ terms, queries int }

// spend counts terms. Every long analysis passes here often, so this is also where it is canceled.
func (a *analyzer) spend(terms int) {
	if a.used.terms += terms; a.used.terms > maxTerms {
		panic(errs.Limitf("A statement may have at most %d terms once its views, functions, aliases and stars are expanded.", maxTerms))
	}
	if a.Canceled != nil {
		must(0, a.Canceled())
	}
}

func (a *analyzer) spendQuery() {
	if a.used.queries++; a.used.queries > maxQueries {
		panic(errs.Limitf("A statement may have at most %d queries once its views and functions are expanded.", maxQueries))
	}
}
