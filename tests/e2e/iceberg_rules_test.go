package e2e

import "maps"

func init() {
	const (
		creates  = "USE+CREATE TABLE+EXTERNAL USE SCHEMA"
		loads    = "USE+SELECT+EXTERNAL USE SCHEMA"
		commits  = loads + "+MODIFY"
		renames  = "USE+MANAGE+CREATE TABLE"
		seesView = "MANAGE|BROWSE|USE+SELECT|USE+APPLY TAG"
		table    = `c s {"name":"ice$N","schema":` + icebergSchema + `}`
		external = `c s {"name":"ice$N","location":"file://$LAKE/l0/ice$N","schema":` + icebergSchema + `}`
		view     = `c s {"name":"ice$N",` + icebergView + `}`
		named    = `{"namespace":["s"],"name":"ice$N"}`
		rename   = `c {"source":` + named + `,"destination":{"namespace":["s"],"name":"renamed$N"}}`
		updates  = `"updates":[{"action":"set-properties","updates":{"k":"v"}}]`
		register = `c s {"name":"ice$N","metadata-location":"$METADATA_LOCATION"}`
	)
	givenTable, givenView := []string{"createIcebergTable " + table}, []string{"createIcebergView " + view}
	maps.Copy(routeRules, map[string]routeRule{
		"getIcebergConfig":       {needs: seesCatalog, call: "?warehouse=c"},
		"listIcebergNamespaces":  {needs: seesSchema, call: "c", shows: `["s"]`},
		"createIcebergNamespace": {needs: "USE CATALOG+CREATE SCHEMA", call: `c {"namespace":["s$N"]}`},
		"loadIcebergNamespace":   {needs: seesSchema, call: "c s"},
		"icebergNamespaceExists": {needs: seesSchema, call: "c s"},
		"dropIcebergNamespace":   {needs: manages, call: "c s$N", given: []string{"sql CREATE SCHEMA c.s$N"}},
		"updateIcebergNamespace": {needs: manages, call: `c s {"updates":{"k":"v"}}`},

		"listIcebergTables": {needs: seesTable, call: "c s", shows: `"listed`,
			given: []string{`createIcebergTable c s {"name":"listed$N","schema":` + icebergSchema + `}`}},
		"createIcebergTable": {needs: creates, call: table},
		"registerIcebergTable": {needs: creates + "+CREATE EXTERNAL TABLE", call: register,
			given: []string{"createIcebergTable " + external, "dropIcebergTable c s ice$N"}},
		"unregisterIcebergTable":   {needs: loads + "+MANAGE", call: "c s ice$N", given: []string{"createIcebergTable " + external}},
		"loadIcebergTable":         {needs: loads, call: "c s ice$N", given: givenTable},
		"commitIcebergTable":       {needs: commits, call: `c s ice$N {` + updates + `}`, given: givenTable},
		"commitIcebergTransaction": {needs: commits, call: `c {"table-changes":[{"identifier":` + named + `,` + updates + `}]}`, given: givenTable},
		"icebergTableExists":       {needs: seesTable, call: "c s ice$N", given: givenTable},
		"dropIcebergTable":         {needs: manages, call: "c s ice$N", given: givenTable},
		"renameIcebergTable":       {needs: renames, call: rename, given: givenTable},
		"vendIcebergTable":         {needs: loads, call: "c s ice$N", given: givenTable},
		"reportIcebergMetrics":     {needs: "USE+SELECT", call: `c s ice$N {"report-type":"scan-report"}`, given: givenTable},
		"signIcebergRequest":       {needs: commits, given: givenTable, call: `c s ice$N {"method":"PUT","uri":"$METADATA_LOCATION"}`},

		"listIcebergViews":  {needs: seesView, call: "c s", shows: `"listed`, given: []string{`createIcebergView c s {"name":"listed$N",` + icebergView + `}`}},
		"createIcebergView": {needs: "USE+CREATE TABLE", call: view},
		"registerIcebergView": {needs: "USE+CREATE TABLE+READ FILES", call: register,
			given: []string{`createIcebergView c s {"name":"first$N","location":"file://$LAKE/l0/first$N",` + icebergView + `}`}},
		"loadIcebergView":   {needs: "USE+SELECT", call: "c s ice$N", given: givenView},
		"commitIcebergView": {needs: adminOnly, call: `c s ice$N {` + updates + `}`, given: givenView}, // who owns it
		"icebergViewExists": {needs: seesView, call: "c s ice$N", given: givenView},
		"dropIcebergView":   {needs: manages, call: "c s ice$N", given: givenView},
		"renameIcebergView": {needs: renames, call: rename, given: givenView},
	})
}

const (
	icebergSchema = `{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":false},` +
		`{"id":2,"name":"ssn","type":"string","required":false},{"id":3,"name":"region","type":"string","required":false}]}`
	icebergView = `"schema":` + icebergSchema + `,"view-version":{"version-id":1,"schema-id":0,"timestamp-ms":1,"summary":{},"default-namespace":["s"],` +
		`"representations":[{"type":"sql","dialect":"spark","sql":"SELECT * FROM t"}]}`
)
