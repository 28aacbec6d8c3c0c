package e2e

import "maps"

func init() {
	maps.Copy(routeRules, map[string]routeRule{
		"surveyFolder": {needs: "READ FILES", call: "?url=file://$LAKE/l0"},
		"importObject": {
			needs: "USE+CREATE TABLE+CREATE EXTERNAL TABLE",
			call:  `{"name":["c","s","imported$N"],"format":"PARQUET","location":"file://$LAKE/l0/imported$N","columns":[{"name":"n","type_text":"int"}]}`,
		},
	})
}
