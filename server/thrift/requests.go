package thrift

// These are the fields of TCLIService's requests that Tarn reads, with Databricks' additions from id 1281 on.

type identifier struct {
	GUID   []byte `id:"1"`
	Secret []byte `id:"2"`
}

type sessionHandle struct {
	ID identifier `id:"1"`
}

type operationHandle struct {
	ID           identifier `id:"1"`
	Type         int32      `id:"2"`
	HasResultSet bool       `id:"3"`
}

type namespace struct {
	Catalog string `id:"1"`
	Schema  string `id:"2"`
}

type openSessionRequest struct {
	Configuration map[string]string `id:"4"`
	Infos         []int32           `id:"1281"`
	Namespace     namespace         `id:"1284"`
}

type sessionRequest struct {
	Session sessionHandle `id:"1"`
}

type infoRequest struct {
	sessionRequest
	Info int32 `id:"2"`
}

// startRequest is what every call that starts an operation has.
type startRequest struct {
	sessionRequest
	// Direct asks for the outcome and the first rows in the same reply.
	Direct *struct{} `id:"1281"`
}

type executeRequest struct {
	startRequest
	Statement     string            `id:"2"`
	Configuration map[string]string `id:"3"`
	Async         bool              `id:"4"`
	Timeout       int64             `id:"5"`
	ReadsArrow    bool              `id:"1282"`
	Native        nativeTypes       `id:"1286"`
	RowLimit      int64             `id:"1287"`
	Parameters    []parameter       `id:"1288"`
}

// nativeTypes are those that a client takes in Arrow's own layout. It takes the others as text.
type nativeTypes struct {
	Timestamps bool `id:"1"`
	Decimals   bool `id:"2"`
	Nested     bool `id:"3"`
	Intervals  bool `id:"4"`
}

type parameter struct {
	Name  string `id:"2"`
	Type  string `id:"3"`
	Value struct {
		Text    *string  `id:"1"`
		Double  *float64 `id:"2"`
		Boolean *bool    `id:"3"`
	} `id:"4"`
	Items []parameterItem `id:"5"`
}

type parameterItem struct {
	Type  string          `id:"1"`
	Value *string         `id:"2"`
	Items []parameterItem `id:"3"`
}

type operationRequest struct {
	Operation operationHandle `id:"1"`
}

type fetchRequest struct {
	operationRequest
	Orientation int32 `id:"2"`
	// Logs is 1 to ask for the operation's log in the place of its rows.
	Logs     int16  `id:"4"`
	StartRow *int64 `id:"1282"`
}

// objectsRequest has JDBC's arguments: a catalog's name, and patterns for the rest.
type objectsRequest struct {
	startRequest
	Catalog *string `id:"2"`
	Schema  *string `id:"3"`
	Name    *string `id:"4"`
}

type tablesRequest struct {
	objectsRequest
	Types []string `id:"5"`
}

type columnsRequest struct {
	objectsRequest
	Column *string `id:"5"`
}

// referencesRequest names the parent table first.
type referencesRequest struct {
	objectsRequest
	ChildCatalog *string `id:"5"`
	ChildSchema  *string `id:"6"`
	ChildName    *string `id:"7"`
}
