// Package lineage owns the record of where data came from: what each statement or outside job read and wrote
// ([Event]), the graph that those add up to ([Edge]), and the reading of OpenLineage's events. It decides nothing
// about access.
package lineage

import (
	"strings"
	"time"

	"github.com/google/uuid"

	"tarn/catalog"
	"tarn/dialect/analyze"
)

// The types of node that are not a kind of securable.
const (
	PathType    = "PATH"
	DatasetType = "DATASET"
)

// Node is something that holds data: a securable, a path, or a dataset that only an outside job knows.
type Node struct {
	// ID is the securable, or what governs the path. A dataset has none.
	ID catalog.ID `json:"id,omitempty"`
	// Type is a [catalog.Kind], or one of the types above.
	Type string `json:"type"`
	// Name is a securable's, as it was then. Path names the others.
	Name catalog.Name `json:"name,omitempty"`
	Path string       `json:"path,omitempty"`
}

// NodeOf is the node of a securable.
func NodeOf(object *catalog.Object) Node {
	return Node{ID: object.ID, Type: string(object.Kind), Name: object.FullName()}
}

// Key identifies a node through renames.
func (n Node) Key() string {
	if n.Path == "" {
		return string(n.ID)
	}
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(string(n.ID)+" "+n.Path)).String()
}

// String is a securable's full name, or else the path.
func (n Node) String() string { return n.Name.String() + n.Path }

// IsDefinition reports whether the node is a view or function, which finds its sources by name each time that it runs.
func (n Node) IsDefinition() bool {
	return n.Type == string(catalog.View) || n.Type == string(catalog.Function)
}

// reference is how a definition finds the node.
func (n Node) reference() string {
	if n.Name == nil {
		return ""
	}
	return string(catalog.Kind(n.Type).Namespace()) + " " + n.Name.SQL()
}

// Link joins a column of a source to one of a target.
type Link = analyze.Link

// Source is a node that was read.
type Source struct {
	Node
	Links []Link `json:"links,omitempty"`
}

// Run is who made data flow, and when.
type Run struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
	// Job is set for one outside Tarn.
	Job string `json:"job,omitempty"`
}

// Event is one read or write.
type Event struct {
	ID string `json:"-"`
	Run
	// Statement is the id of the SQL statement, or of the job's run.
	Statement string   `json:"statement,omitempty"`
	Sources   []Source `json:"sources,omitempty"`
	// Target is nil for a read.
	Target *Node `json:"target,omitempty"`
}

// Edge is all that has flowed from one node to another. Its run is the latest.
type Edge struct {
	Source Node `json:"source"`
	Target Node `json:"target"`
	Run
	// Links have folded names.
	Links []Link `json:"-"`
}

// maxColumnName is in characters, as for the columns of tables.
const maxColumnName = 255

// storable makes any name of a column fit for an index, since one that Postgres refused would fail others' commits.
func storable(column string) string {
	runes := []rune(strings.ReplaceAll(catalog.Fold(column), "\x00", ""))
	return string(runes[:min(len(runes), maxColumnName)])
}
