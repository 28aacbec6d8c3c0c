package thrift

// These are the fields of TCLIService's replies that Tarn sets.

// protocolVersion is Spark's eighth, the first with parameters.
const protocolVersion = 0xA508

const (
	statusError = 3

	stateRunning, stateFinished, stateCanceled, stateClosed, stateError = 1, 2, 3, 4, 5

	formatArrow, formatColumns = 0, 1

	fetchNext, fetchFirst = 0, 4
)

// status is that of a call. Its zero value is success.
type status struct {
	Code           int32   `id:"1"`
	SQLState       *string `id:"3"`
	Message        *string `id:"5"`
	DisplayMessage *string `id:"6"`
}

// reply starts every reply.
type reply struct {
	Status status `id:"1"`
}

func (r *reply) fail(failure status) { r.Status = failure }

type openSessionReply struct {
	reply
	Protocol         int32             `id:"2"`
	Session          *sessionHandle    `id:"3"`
	Configuration    map[string]string `id:"4"`
	Infos            []infoValue       `id:"1281"`
	Namespace        *namespace        `id:"1284"`
	MultipleCatalogs bool              `id:"1285"`
}

type infoValue struct {
	Text string `id:"1"`
}

type infoReply struct {
	reply
	Value infoValue `id:"2"`
}

type startReply struct {
	reply
	Operation *operationHandle `id:"2"`
	Direct    *directResults   `id:"1281"`
}

type directResults struct {
	State    stateReply     `id:"1"`
	Metadata *metadataReply `id:"2"`
	Rows     *fetchReply    `id:"3"`
	// Closed spares the client a call to close the operation.
	Closed *reply `id:"4"`
}

type stateReply struct {
	reply
	State          int32   `id:"2"`
	SQLState       *string `id:"3"`
	Message        *string `id:"5"`
	HasResultSet   bool    `id:"9"`
	ModifiedRows   *int64  `id:"11"`
	DisplayMessage *string `id:"1281"`
}

type metadataReply struct {
	reply
	Schema struct {
		Columns []columnDescription `id:"1"`
	} `id:"2"`
	Format      int32  `id:"1281"`
	Compressed  bool   `id:"1282"`
	ArrowSchema []byte `id:"1283"`
	Staging     bool   `id:"1287"`
}

type columnDescription struct {
	Name string `id:"1"`
	Type struct {
		Entries []typeEntry `id:"1"`
	} `id:"2"`
	Position int32  `id:"3"`
	Comment  string `id:"4"`
}

type typeEntry struct {
	Primitive struct {
		ID         int32           `id:"1"`
		Qualifiers *typeQualifiers `id:"2"`
	} `id:"1"`
}

type typeQualifiers struct {
	ByName map[string]qualifier `id:"1"`
}

type qualifier struct {
	Number int32 `id:"1"`
}

type fetchReply struct {
	reply
	More     bool           `id:"2"`
	Rows     *rowSet        `id:"3"`
	Metadata *metadataReply `id:"1281"`
}

type rowSet struct {
	StartRow int64 `id:"1"`
	// ByRow is the protocol's oldest form. It must be there, and stays empty.
	ByRow   []struct{}   `id:"2"`
	Columns []column     `id:"3"`
	Batches []arrowBatch `id:"1281"`
}

// arrowBatch holds messages of an Arrow stream, without the schema.
type arrowBatch struct {
	Messages []byte `id:"1"`
	Rows     int64  `id:"2"`
}

// column has one field set.
type column struct {
	Booleans *cells[bool]    `id:"1"`
	Bytes    *cells[int8]    `id:"2"`
	Shorts   *cells[int16]   `id:"3"`
	Ints     *cells[int32]   `id:"4"`
	Longs    *cells[int64]   `id:"5"`
	Doubles  *cells[float64] `id:"6"`
	Strings  *cells[string]  `id:"7"`
	Binaries *cells[[]byte]  `id:"8"`
}

type cells[T any] struct {
	Values []T `id:"1"`
	// Nulls has a bit for each value.
	Nulls []byte `id:"2"`
}
