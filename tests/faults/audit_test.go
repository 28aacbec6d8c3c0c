//go:build stores

package faults_test

import (
	"encoding/json"
	"fmt"

	"tarn/internal/client"
	"tarn/openapi/auditapi"
)

// checkRecords requires an audit record of every request that was answered so far.
func (c *cluster) checkRecords() error {
	answered, _ := c.answers.soFar()
	var missing []string
	c.query(`SELECT array_agg(id) FROM (SELECT unnest($1::text[]) EXCEPT SELECT request_id FROM audit_events) AS missing(id)`, []any{answered}, &missing)
	if missing != nil {
		return fmt.Errorf("these requests have no audit record: %q", missing)
	}
	return nil
}

func (c *cluster) checkChain() error {
	a := c.insist(oneOf(c.rng, c.replicas[:]...), c.admin, request{method: "GET", path: client.Tarn + "/audit/verification"})
	var found auditapi.AuditVerification
	if err := json.Unmarshal([]byte(a.body), &found); err != nil || !found.Intact || found.Records == 0 {
		return fmt.Errorf("the audit log does not verify: %.1000s", a.body)
	}
	return nil
}
