package e2e

import "maps"

func init() {
	const reads = "MANAGE|USE+SELECT"
	table := []string{"sql CREATE TABLE c.s.watched$N (n INT)"}
	monitor := append(table[:1:1], "createMonitor c.s.watched$N {}")
	refresh := append(monitor[:2:2], "refreshMonitor c.s.watched$N")
	maps.Copy(routeRules, map[string]routeRule{
		"createMonitor":        {needs: "USE+MANAGE+SELECT+CREATE TABLE", call: "c.s.watched$N {}", given: table},
		"updateMonitor":        {needs: "USE+MANAGE+SELECT", call: "c.s.watched$N {}", given: monitor},
		"getMonitor":           {needs: reads, call: "c.s.watched$N", given: monitor},
		"deleteMonitor":        {needs: manages, call: "c.s.watched$N", given: monitor},
		"refreshMonitor":       {needs: manages, call: "c.s.watched$N", given: monitor},
		"listMonitorRefreshes": {needs: reads, call: "c.s.watched$N", given: monitor},
		"getMonitorRefresh":    {needs: reads, call: "c.s.watched$N $REFRESH_ID", given: refresh},
		"cancelMonitorRefresh": {needs: manages, call: "c.s.watched$N $REFRESH_ID", given: refresh},
	})
}
