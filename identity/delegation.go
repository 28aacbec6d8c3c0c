package identity

import (
	"tarn/catalog"
	"tarn/internal/errs"
)

// Delegation is the credential of background work. It holds while the principal is enabled, and while the securable
// that the work belongs to exists and runs as nobody else. No request can present one.
type Delegation struct {
	On        catalog.ID `json:"on"`
	Principal catalog.ID `json:"principal"`
}

func (d Delegation) bearer(snapshot *catalog.Snapshot) (Bearer, error) {
	bearer, holder := Bearer{Principal: snapshot.Principal(d.Principal)}, snapshot.Object(d.On)
	switch {
	case holder == nil:
		return bearer, errRunAs("What this work belongs to has been deleted.")
	case holder.RunAs != "" && holder.RunAs != d.Principal:
		return bearer, errRunAs("The %s's run_as has changed since this work was started.", holder.Kind.Lower())
	case bearer.Principal == nil:
		return bearer, errRunAs("The principal that the %s runs as has been deleted. A manager can set run_as to themselves.", holder.Kind.Lower())
	case bearer.Disabled:
		return bearer, errRunAs("The %s runs as %q, who is disabled. A manager can set run_as to themselves.", holder.Kind.Lower(), bearer.Name)
	}
	return bearer, nil
}

func errRunAs(format string, args ...any) error {
	return errs.New(errs.Denied, "RUN_AS_UNAVAILABLE", format, args...)
}
