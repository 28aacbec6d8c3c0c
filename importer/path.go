package importer

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"tarn/catalog"
	"tarn/internal/client"
	api "tarn/openapi/importingapi"
	"tarn/storage"
)

// maxDepth is how far below its URL a path import looks for tables.
const maxDepth = 8

// Path is the tables in and below a folder, which the server reads. Each is named after its own folder.
type Path struct {
	URL    string
	Target catalog.Name
}

var inNames = strings.NewReplacer(".", "_", " ", "_")

func (p Path) find(ctx context.Context, options Options, found func(*Object)) error {
	options.Select = Selection{asNames(options.Select.Include), asNames(options.Select.Exclude)}
	var mutex sync.Mutex
	hasTables, next := false, []string{p.URL}
	for depth := 0; len(next) > 0; depth++ {
		level := next
		next = nil
		err := each(ctx, options.Parallel, level, func(ctx context.Context, folder string) error {
			var survey api.FolderSurvey
			if err := options.Tarn.Do(ctx, http.MethodGet, client.Tarn+"/imports/folder?url="+url.QueryEscape(folder), nil, &survey); err != nil {
				if depth == 0 {
					return err
				}
				unread := &Object{ImportRequest: api.ImportRequest{Location: folder}}
				defer found(unread)
				return unread.refused(err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			for _, finding := range survey.Findings {
				switch object := p.objectOf(finding); {
				case !(Selection{Exclude: options.Select.Exclude}).wants(nameOf(finding)) && finding.Location != folder:
				case object.Format == "" && !object.ended() && depth < maxDepth:
					next = append(next, finding.Location)
				case object.Format == "" && !object.ended():
					found(object.skip("It lies more than %d folders deep. Import it by its own URL.", maxDepth))
				case options.Select.wants(nameOf(finding)):
					hasTables = hasTables || !object.ended()
					found(object)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if hasTables {
		found(container(p.Target[0]))
		found(container(p.Target...))
	}
	return nil
}

// asNames lets a pattern spell a folder's name as well as its table's.
func asNames(patterns []string) (spelled []string) {
	for _, pattern := range patterns {
		spelled = append(spelled, inNames.Replace(pattern))
	}
	return spelled
}

func nameOf(finding api.FolderFinding) string {
	at, _ := storage.ParseLocation(finding.Location) // the server wrote it
	return inNames.Replace(cmp.Or(at.Name(), at.Host()))
}

func (p Path) objectOf(finding api.FolderFinding) *Object {
	object := &Object{ImportRequest: api.ImportRequest{Location: finding.Location, Format: finding.Format, MetadataFile: finding.MetadataFile}}
	if finding.Format != "" {
		object.Name = p.Target.Child(nameOf(finding))
	}
	switch name, inTarget := strings.CutPrefix(finding.Table, p.Target.String()+"."); {
	case finding.Problem != "":
		object.skip("%s", finding.Problem)
	case inTarget: // perhaps renamed since
		object.Name, object.registered = p.Target.Child(name), true
	case finding.Table != "":
		object.skip("Its files are already the table %s.", finding.Table)
	}
	return object
}
