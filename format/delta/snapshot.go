package delta

import (
	"bytes"
	"encoding/json"
	"iter"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidwall/btree"

	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// dataFile is a file of a snapshot.
type dataFile struct {
	add
	// location is zero for a file outside the table's folder. A later commit may yet remove it.
	location    storage.Location
	order, rows int64
	// appended is set if its commit is known to have read nothing.
	appended    bool
	wholeDigits map[string]int
	ancient     []string
	ranges      sync.Map
	// fits is the fingerprint of a layout that has all the columns in the file's footer.
	fits atomic.Value
}

// Snapshot is a table at one version. It never changes.
type Snapshot struct {
	Version  int64
	Protocol Protocol
	Metadata Metadata
	// Timestamp is the last commit's in-commit timestamp, or zero.
	Timestamp int64

	root    storage.Location
	managed bool
	origin  origin
	// nextRowID is the first that row tracking has not given out.
	nextRowID int64
	// clustering is the configuration of the domain of that feature.
	clustering string

	forking sync.Mutex // copying a tree marks the original as shared
	byPath  btree.Map[string, *dataFile]
	// byAge makes a scan return rows in the order in which they were added.
	byAge             btree.Map[int64, *dataFile]
	added, statsBytes int64

	summarize   sync.Once
	wholeDigits map[string]int

	lay       sync.Once
	layout    *format.Table
	layoutErr error

	describe sync.Once
	table    *format.Table
	tableErr error
}

// files yields the data files, oldest first.
func (s *Snapshot) files() iter.Seq[*dataFile] {
	return func(yield func(*dataFile) bool) {
		s.byAge.Scan(func(_ int64, file *dataFile) bool { return yield(file) })
	}
}

// FileCount is the number of data files.
func (s *Snapshot) FileCount() int { return s.byAge.Len() }

// Weight is about the memory that the snapshot takes, in files without statistics.
func (s *Snapshot) Weight() int { return s.FileCount() + int(s.statsBytes/bytesPerFile) }

const bytesPerFile = 500

// WholeDigits bounds the digits before the point in each numeric column that has Tarn's own statistics in
// every file. It is empty for an external table.
func (s *Snapshot) WholeDigits() map[string]int {
	s.summarize.Do(func() {
		layout, err := s.Layout()
		if err != nil || s.FileCount() == 0 {
			return
		}
		s.wholeDigits = map[string]int{}
		for _, column := range layout.Columns {
			for file := range s.files() {
				digits, known := file.wholeDigits[column.Stored.Name]
				if s.wholeDigits[column.Name] = max(s.wholeDigits[column.Name], digits); !known {
					delete(s.wholeDigits, column.Name)
					break
				}
			}
		}
	})
	return s.wholeDigits
}

func (s *Snapshot) fork() *Snapshot {
	s.forking.Lock()
	defer s.forking.Unlock()
	return &Snapshot{
		Version: s.Version, Protocol: s.Protocol, Metadata: s.Metadata, root: s.root, managed: s.managed,
		byPath: *s.byPath.Copy(), byAge: *s.byAge.Copy(), added: s.added, statsBytes: s.statsBytes,
		Timestamp: s.Timestamp, nextRowID: s.nextRowID, clustering: s.clustering,
	}
}

// applyCommit advances a snapshot that nobody else has seen yet by one commit.
func (s *Snapshot) applyCommit(commit []byte) error {
	s.Version++
	s.origin = origin{head: headOf(commit)}
	var info provenance
	before := s.added
	err := eachAction(commit, func(entry action) {
		if s.apply(entry); entry.CommitInfo != nil {
			info, _ = entry.CommitInfo.(map[string]any)
		}
	})
	if err != nil {
		return corrupt("commit %d is not valid JSON", s.Version).Because(err)
	}
	s.Timestamp = info.number("inCommitTimestamp")
	s.byAge.Ascend(before+1, func(_ int64, file *dataFile) bool {
		file.appended = info["isBlindAppend"] == true
		return true
	})
	return nil
}

// provenance is a commit's description of itself, in which writers put anything.
type provenance map[string]any

func (p provenance) number(key string) int64 {
	number, _ := p[key].(float64)
	return int64(number)
}

func eachAction(lines []byte, visit func(action)) error {
	for line := range bytes.Lines(lines) {
		var entry action
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := json.Unmarshal(line, &entry); err != nil {
			return err
		}
		visit(entry)
	}
	return nil
}

func (s *Snapshot) apply(entry action) {
	switch {
	case entry.Protocol != nil:
		s.Protocol = *entry.Protocol
	case entry.Metadata != nil:
		s.Metadata = *entry.Metadata
	case entry.Domain != nil && entry.Domain.Domain == rowTrackingDomain:
		var mark highWaterMark
		if json.Unmarshal([]byte(entry.Domain.Configuration), &mark) == nil {
			s.nextRowID = mark.RowID + 1
		}
	case entry.Domain != nil && entry.Domain.Domain == clusteringDomain:
		if s.clustering = entry.Domain.Configuration; entry.Domain.Removed {
			s.clustering = ""
		}
	case entry.Remove != nil:
		// A commit that changes a file's deletion vector adds and removes its path, in either order.
		key, _ := s.identify(entry.Remove.Path)
		if file, ok := s.byPath.Get(key); ok && file.DeletionVector.id() == entry.Remove.DeletionVector.id() {
			s.byPath.Delete(key)
			s.forget(file)
		}
	case entry.Add != nil:
		s.added++
		key, location := s.identify(entry.Add.Path)
		file := &dataFile{add: *entry.Add, location: location, order: s.added, rows: countRecords(entry.Add.Stats), ancient: ancientColumns(entry.Add.Stats)}
		if s.statsBytes += int64(len(file.Stats)); s.managed && file.ours() {
			file.wholeDigits = parseStats(entry.Add.Stats).wholeDigits()
		}
		if earlier, ok := s.byPath.Set(key, file); ok {
			s.forget(earlier)
		}
		s.byAge.Load(file.order, file)
	}
}

func (s *Snapshot) forget(file *dataFile) {
	s.byAge.Delete(file.order)
	s.statsBytes -= int64(len(file.Stats))
}

// counterpart returns the snapshot's own entry for a file of another version, with the same deleted rows, or nil.
func (s *Snapshot) counterpart(other *dataFile) *dataFile {
	if file, ok := s.byPath.Get(other.location.Path()); ok && file.DeletionVector.id() == other.DeletionVector.id() {
		return file
	}
	return nil
}

// identify gives every spelling of a file's path the same key.
func (s *Snapshot) identify(logPath string) (key string, _ storage.Location) {
	if location, ok := resolve(s.root, logPath); ok {
		return location.Path(), location
	}
	return "outside:" + logPath, storage.Location{}
}

func (s *Snapshot) checkReadable() error {
	if s.Protocol.MinReaderVersion == 0 || s.Metadata.SchemaString == "" {
		return corrupt("version %d has no protocol or no metadata", s.Version)
	}
	if !s.managed && s.Protocol.has(catalogManaged) { // its newest commits may be only in its catalog
		return unsupportedFeature(catalogManaged)
	}
	return s.Protocol.checkReadable()
}

var absoluteURL = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`)

// resolve turns a path from the log into a location, if that lies inside dir.
func resolve(dir storage.Location, logPath string) (_ storage.Location, inside bool) {
	if strings.HasPrefix(logPath, "/") {
		logPath = dir.Scheme() + "://" + dir.Host() + logPath
	}
	var location storage.Location
	relative, err := url.PathUnescape(logPath)
	if strings.Contains(logPath, ":") && absoluteURL.MatchString(logPath) {
		location, err = storage.ParseLocation(logPath)
	} else if err == nil {
		location, err = dir.Join(relative)
	}
	return location, err == nil && dir.Contains(location) && location != dir
}

func outside(kind, logPath string) error {
	return errs.Invalidf("DELTA_PATH_OUTSIDE_TABLE", "The table's Delta log names the %s %.300q, which is not a path inside the table's folder.",
		kind, logPath)
}

func corrupt(format string, args ...any) *errs.Error {
	return errs.Invalidf("DELTA_LOG_CORRUPT", "The table's Delta log cannot be used: "+format+".", args...)
}
