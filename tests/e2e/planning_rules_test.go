package e2e

import "maps"

func init() {
	table := `createIcebergTable c s {"name":"planned$N","schema":` + icebergSchema + `}`
	// A plan is its maker's alone, and the admin makes these.
	givenPlan := []string{table, "planIcebergScan c s planned$N {}"}
	maps.Copy(routeRules, map[string]routeRule{
		"planIcebergScan":   {needs: "USE+SELECT+EXTERNAL USE SCHEMA", call: "c s planned$N {}", given: []string{table}},
		"fetchIcebergPlan":  {needs: adminOnly, call: "c s planned$N $PLAN_ID", given: givenPlan},
		"cancelIcebergPlan": {needs: adminOnly, call: "c s planned$N $PLAN_ID", given: givenPlan},
		"fetchIcebergTasks": {needs: adminOnly, call: `c s planned$N {"plan-task":"$PLAN_ID.."}`, given: givenPlan},
	})
}
