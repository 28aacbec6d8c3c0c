package metadata

import (
	"errors"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/view"
	"github.com/google/uuid"

	"tarn/storage"
)

// View is one state of a view.
type View struct {
	view.Metadata
	Document
}

// ParseView reads a view's metadata.
func ParseView(document Document) (*View, error) {
	return guarded(func() (*View, error) {
		parsed, err := view.ParseMetadataBytes(document.JSON)
		if err != nil {
			return nil, Malformed(err)
		}
		return &View{parsed, document}, nil
	})
}

// EncodeView reads back what it writes, as [EncodeTable] does.
func EncodeView(built view.Metadata) (*View, error) {
	content, err := encode(built)
	if err != nil {
		return nil, err
	}
	return ParseView(Document{JSON: content})
}

func buildView(builder *view.MetadataBuilder) (*View, error) {
	built, err := builder.Build()
	if err != nil {
		return nil, Malformed(err)
	}
	return EncodeView(built.Metadata)
}

// ViewDefinition is what a view starts with.
type ViewDefinition struct {
	Schema     *iceberg.Schema
	Version    *view.Version
	Properties map[string]string
}

// NewView returns a view's first metadata.
func NewView(definition ViewDefinition, id, location string) (*View, error) {
	if definition.Schema == nil || definition.Version == nil {
		return nil, Malformed(errors.New("a view needs a schema and a view-version"))
	}
	return guarded(func() (*View, error) {
		builder, err := view.NewMetadataBuilder()
		if err != nil {
			return nil, err
		}
		version := definition.Version.Clone()
		version.VersionID = view.InitialVersionID
		return buildView(builder.SetUUID(uuid.MustParse(id)).SetLoc(location).SetProperties(definition.Properties).SetCurrentVersion(version, definition.Schema))
	})
}

// ViewCommit is a change to a view, and what it takes for granted.
type ViewCommit struct {
	Requirements view.Requirements
	Updates      view.Updates
}

// Apply returns the metadata that follows base.
func (c ViewCommit) Apply(base *View) (*View, error) {
	if len(c.Updates) > maxUpdates {
		return nil, errTooManyUpdates
	}
	return guarded(func() (*View, error) {
		for _, requirement := range c.Requirements {
			if err := requirement.Validate(base.Metadata); err != nil {
				return nil, failedRequirement(err)
			}
		}
		builder, err := view.MetadataBuilderFromBase(base.Metadata)
		if err != nil {
			return nil, err
		}
		for _, update := range c.Updates {
			if err := update.Apply(builder); err != nil {
				return nil, Malformed(errors.New(update.Action() + ": " + err.Error()))
			}
		}
		return buildView(builder)
	})
}

// Root returns the view's location, if no property sends writers out of it.
func (v *View) Root() (storage.Location, error) {
	root, err := ParseRoot(v.Location())
	if err != nil {
		return root, err
	}
	return root, checkRoot(root, v.Location(), v.Properties())
}
