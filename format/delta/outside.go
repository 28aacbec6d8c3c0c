package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// MaxProposalBytes bounds a commit by an outside engine, which Postgres holds until it is published.
const MaxProposalBytes = 128 << 20

// Properties is p as catalogs show it.
func (p Protocol) Properties() map[string]string {
	properties := map[string]string{
		"delta.minReaderVersion": strconv.Itoa(p.MinReaderVersion), "delta.minWriterVersion": strconv.Itoa(p.MinWriterVersion),
	}
	for _, feature := range slices.Concat(p.ReaderFeatures, p.WriterFeatures) {
		properties[FeaturePrefix+feature] = "supported"
	}
	return properties
}

// Proposal is a commit that an outside engine wrote and asks the catalog to accept. Every path in it lies
// inside the table.
type Proposal struct {
	Content []byte
	// Operation is what the engine calls it.
	Operation string

	root      storage.Location
	timestamp int64
	protocol  *Protocol
	metadata  *Metadata
}

var stagedName = regexp.MustCompile(`^(\d{20})\.[0-9a-fA-F-]{36}\.json$`)

// Staged reads the proposal for a version from the folder of staged commits.
func (l Log) Staged(ctx context.Context, version int64, name string) (*Proposal, error) {
	if match := stagedName.FindStringSubmatch(name); match == nil || match[1] != fmt.Sprintf("%020d", version) {
		return nil, errs.BadValuef("The staged commit of version %d must be named %020d.<uuid>.json, not %.100q.", version, version, name)
	}
	return l.proposal(ctx, l.stagedFolder().Child(name))
}

func (l Log) stagedFolder() storage.Location { return l.folder().Child("_staged_commits") }

// AllowStaging makes the folder of staged commits, which Spark expects to find on a local disk.
func (l Log) AllowStaging(ctx context.Context) error {
	if l.Root.Scheme() != "file" {
		return nil
	}
	if _, err := l.Store.Stat(ctx, l.stagedFolder()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return l.Store.MakeDir(ctx, l.stagedFolder())
}

// First reads the version that an outside engine wrote into a staging table.
func (l Log) First(ctx context.Context) (*Proposal, error) { return l.proposal(ctx, l.commitFile(0)) }

// CheckFollows refuses a proposal that is dated before the version that it follows, which would mislead time travel.
func (l Log) CheckFollows(ctx context.Context, version int64, proposal *Proposal) error {
	earlier, err := l.provenance(ctx, version)
	if last := earlier.number("inCommitTimestamp"); err == nil && proposal.timestamp < last {
		return badProposal("its inCommitTimestamp is before that of version %d, which is %d", version, last)
	}
	return err
}

// Holds reports whether a proposal is what was published as a version.
func (l Log) Holds(ctx context.Context, version int64, proposal *Proposal) (bool, error) {
	published, err := storage.ReadFile(ctx, l.Store, l.commitFile(version))
	if errors.Is(err, fs.ErrNotExist) { // cleaned up long since
		return false, nil
	}
	return bytes.Equal(published, proposal.Content), err
}

func (l Log) proposal(ctx context.Context, location storage.Location) (*Proposal, error) {
	file, err := l.Store.Open(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, badProposal("%s does not exist", location)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	p := &Proposal{root: l.Root}
	if p.Content, err = io.ReadAll(io.LimitReader(file, MaxProposalBytes+1)); err != nil {
		return nil, err
	}
	if len(p.Content) > MaxProposalBytes {
		return nil, errs.Limitf("A commit may be at most %d bytes long.", MaxProposalBytes)
	}
	return p, p.parse()
}

// proposedFile is what an add, a remove and a change file have in common.
type proposedFile struct {
	Path           string          `json:"path"`
	DeletionVector *deletionVector `json:"deletionVector"`
}

type proposedAction struct {
	CommitInfo *struct {
		Operation         string `json:"operation"`
		InCommitTimestamp int64  `json:"inCommitTimestamp"`
	} `json:"commitInfo"`
	Add    *proposedFile `json:"add"`
	Remove *proposedFile `json:"remove"`
	Change *proposedFile `json:"cdc"`
}

func (p *Proposal) parse() error {
	first := true
	for line := range bytes.Lines(p.Content) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		// Tarn's own reader must be able to replay the line, too.
		var entry proposedAction
		var replayed action
		if err := errors.Join(json.Unmarshal(line, &entry), json.Unmarshal(line, &replayed)); err != nil {
			return badProposal("it holds a line that is not a Delta action").Because(err)
		}
		if first {
			if entry.CommitInfo == nil || entry.CommitInfo.InCommitTimestamp <= 0 {
				return badProposal("it must start with a commitInfo that has an inCommitTimestamp")
			}
			first, p.Operation, p.timestamp = false, entry.CommitInfo.Operation, entry.CommitInfo.InCommitTimestamp
		}
		if err := errors.Join(p.take(replayed), p.checkPaths(entry.Add), p.checkPaths(entry.Remove), p.checkPaths(entry.Change)); err != nil {
			return err
		}
	}
	if first {
		return badProposal("it is empty")
	}
	return nil
}

// take refuses what readers could understand in more than one way.
func (p *Proposal) take(entry action) error {
	present := []bool{entry.CommitInfo != nil, entry.Protocol != nil, entry.Metadata != nil, entry.Add != nil, entry.Remove != nil}
	switch {
	case len(slices.DeleteFunc(present, func(is bool) bool { return !is })) > 1:
		return badProposal("it holds a line with several actions")
	case entry.Sidecar != nil:
		return badProposal("it holds a sidecar, which belongs in a checkpoint")
	case entry.Protocol != nil && p.protocol != nil, entry.Metadata != nil && p.metadata != nil:
		return badProposal("it holds more than one protocol or metaData")
	case entry.Protocol != nil:
		p.protocol = entry.Protocol
	case entry.Metadata != nil:
		p.metadata = entry.Metadata
	}
	return nil
}

func (p *Proposal) checkPaths(file *proposedFile) (err error) {
	if file == nil {
		return nil
	}
	if _, inside := resolve(p.root, file.Path); !inside {
		return outside("file", file.Path)
	}
	if file.DeletionVector != nil {
		_, err = file.DeletionVector.locate(p.root)
	}
	return err
}

// Redefines reports whether the proposal changes the table's protocol or metadata.
func (p *Proposal) Redefines() bool { return p.protocol != nil || p.metadata != nil }

// Definition returns what the table is once the proposal follows base, which is nil for a first version. It
// refuses a table that Tarn could not read, or whose commits the catalog would no longer decide.
func (p *Proposal) Definition(base *Snapshot, tableID string) (format.Definition, error) {
	after := &Snapshot{root: p.root}
	switch {
	case base != nil:
		after.Protocol, after.Metadata = base.Protocol, base.Metadata
	case p.protocol == nil || p.metadata == nil:
		return format.Definition{}, badProposal("a table's first version needs a protocol and a metaData")
	}
	if p.protocol != nil {
		after.Protocol = *p.protocol
	}
	if p.metadata != nil {
		after.Metadata = *p.metadata
	}
	if err := errors.Join(checkOutsideTerms(after.Protocol, after.Metadata.Configuration, tableID), after.Protocol.checkReadable()); err != nil {
		return format.Definition{}, err
	}
	return after.Definition()
}

func checkOutsideTerms(protocol Protocol, properties map[string]string, tableID string) error {
	least, required := OutsideProtocol(), OutsideProperties(tableID)
	for _, feature := range least.WriterFeatures {
		forReaders := slices.Contains(least.ReaderFeatures, feature)
		if !slices.Contains(protocol.WriterFeatures, feature) || forReaders && !slices.Contains(protocol.ReaderFeatures, feature) {
			return badProposal("a catalog-managed table must have the feature %s", feature)
		}
	}
	if protocol.MinReaderVersion != least.MinReaderVersion || protocol.MinWriterVersion != least.MinWriterVersion {
		return badProposal("a catalog-managed table must have reader version %d and writer version %d", least.MinReaderVersion, least.MinWriterVersion)
	}
	for _, key := range slices.Sorted(maps.Keys(required)) {
		if !strings.EqualFold(properties[key], required[key]) {
			return badProposal("this table's property %s must be %s", key, required[key])
		}
	}
	return nil
}

func badProposal(reason string, args ...any) *errs.Error {
	return errs.Invalidf("DELTA_INVALID_COMMIT", "The commit cannot be accepted: "+reason+".", args...)
}
