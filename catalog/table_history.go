package catalog

import "time"

// Moment names a version of a table: by its number or, if Time is set, by when it was committed.
// In Iceberg the number is a snapshot's id, and Name, if set, is that of a branch or tag.
type Moment struct {
	Version int64
	Time    *time.Time
	Name    string
}

// Past asks for a table as it was at From or, with Changes, for its change feed from then up to To, which may be nil.
type Past struct {
	Changes bool
	From    Moment
	To      *Moment
}
