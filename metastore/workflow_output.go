package metastore

import (
	"tarn/catalog"
	"tarn/internal/errs"
)

const outputPart = "output"

// SealOutput encrypts what background work has made of all that the call has read. The id is the work's own.
func (c *Call) SealOutput(id string, content []byte) []byte {
	return c.m.sealerFor(id).sealRead(outputPart, content, c.Receipt())
}

// OpenOutput gives what was sealed to the principal that the work ran as, or to an admin, if they could make the same reads now.
func (c *Call) OpenOutput(id string, ranAs catalog.ID, sealed []byte) ([]byte, error) {
	if !c.ActsFor(ranAs) {
		return nil, errs.Deniedf("The output may hold data, so only %q and metastore admins see it.", c.snapshot.PrincipalName(ranAs))
	}
	content, err := c.unsealRead(c.m.sealerFor(id), outputPart, sealed)
	if errs.Is(err, errs.Denied) || errs.Is(err, errs.NotFound) {
		return nil, errs.Deniedf("The output may hold data that you cannot read now, or not in the same way.")
	}
	return content, err
}
