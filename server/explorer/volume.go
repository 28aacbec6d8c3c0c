package explorer

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/server/httpx"
	"tarn/storage"
)

// openFile takes a path inside the volume that the page is about.
func (v *visit) openFile(relative string, write bool) (metastore.Path, error) {
	name, err := catalog.ParseName(catalog.Volume, v.segment("name"))
	if err == nil && strings.Contains(name.String(), "/") {
		err = catalog.Volume.NotFound(name)
	}
	if err != nil {
		return metastore.Path{}, err
	}
	return v.Call.OpenPath(v.ctx, "/Volumes/"+strings.Join(name, "/")+"/"+relative, write)
}

// inFolder is the path of a name in the folder that is shown.
func (v *visit) inFolder(name string) string {
	return strings.TrimPrefix(v.r.Form.Get("path")+"/"+name, "/")
}

type filesView struct {
	*object
	Folder string
	// Folders are those from the volume's top down to this one.
	Folders  []file
	Files    []file
	Next     string
	CanWrite bool
}

type file struct {
	storage.Entry
	Name, Address string
}

// Here is where the page's forms go. A volume's own address shows the same page, but takes only tags.
func (f filesView) Here() string { return withQuery(f.Address+"/files", "path", f.Folder) }

func filesTab(v *visit, o *object) (partial, error) {
	view := filesView{object: o, Folder: v.r.Form.Get("path"), CanWrite: o.Usable.Has(catalog.WriteVolume)}
	folder, err := v.openFile(view.Folder, false)
	if err != nil {
		return partial{}, err
	}
	entries, err := folder.List(v.ctx)
	entries = slices.DeleteFunc(entries, func(entry storage.Entry) bool { return entry.Location.Name() <= v.r.Form.Get("after") })
	if len(entries) > pageSize {
		entries, view.Next = entries[:pageSize], v.here("after", entries[pageSize-1].Location.Name())
	}
	for _, entry := range entries {
		target := o.Address + "/files"
		if !entry.IsDir {
			target += "/download"
		}
		view.Files = append(view.Files, file{entry, entry.Location.Name(), withQuery(target, "path", v.inFolder(entry.Location.Name()))})
	}
	for above := view.Folder; above != "." && above != "" && above != "/"; above = path.Dir(above) {
		view.Folders = slices.Insert(view.Folders, 0, file{Name: path.Base(above), Address: withQuery(o.Address+"/files", "path", above)})
	}
	return partial{"with-details", withDetails{o, partial{"files", view}}}, err
}

func downloadFile(v *visit) (response, error) {
	opened, err := v.openFile(v.r.Form.Get("path"), false)
	if err != nil {
		return nil, err
	}
	content, entry, err := opened.Open(v.ctx)
	return download{entry.Location.Name(), func() error {
		http.ServeContent(v.w, v.r, "", entry.Modified, content)
		return content.Close()
	}}, err
}

func changeFiles(v *visit) (redirect, error) {
	if v.isUpload() {
		return upload(v)
	}
	name, deleting := v.r.PostForm.Get("name"), v.r.PostForm.Has("delete")
	opened, err := v.openFile(v.inFolder(name), true)
	switch {
	case err != nil:
		return redirect{}, err
	case name == "":
		return redirect{}, errs.BadValuef("The name is empty.")
	case deleting:
		return redirect{v.here(), fmt.Sprintf("Deleted %s.", name)}, opened.Delete(v.ctx, v.field("delete") == "folder")
	}
	return redirect{v.here(), fmt.Sprintf("Created the folder %s.", name)}, opened.MakeDir(v.ctx)
}

// upload streams each file of the form into the folder. A file that exists is replaced only if a field before it says so.
func upload(v *visit) (redirect, error) {
	parts, err := v.r.MultipartReader()
	if err != nil {
		return redirect{}, httpx.Malformed(err)
	}
	defer io.Copy(io.Discard, v.r.Body) //nolint:errcheck // a browser shows no answer that comes while it is still sending
	mode, uploaded := storage.IfAbsent, 0
	for {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF) && uploaded == 0:
			return redirect{}, errs.BadValuef("Choose a file to upload.")
		case errors.Is(err, io.EOF):
			return redirect{v.here(), fmt.Sprintf("Uploaded %s.", count(uploaded, "file"))}, nil
		case err != nil:
			return redirect{}, httpx.Malformed(err)
		case part.FormName() == "replace":
			mode = storage.Overwrite
		case part.FileName() != "":
			if err := v.putFile(part.FileName(), part, mode); err != nil {
				return redirect{}, err
			}
			uploaded++
		}
	}
}

// putFile enters again, since the file before may have taken long enough for a revoke.
func (v *visit) putFile(name string, content io.Reader, mode storage.PutMode) (err error) {
	fresh := *v
	fresh.Exchange = new(*v.Exchange)
	if fresh.Call, err = v.enter(); err != nil {
		return err
	}
	opened, err := fresh.openFile(v.inFolder(name), true)
	if err != nil {
		return err
	}
	return opened.Put(v.ctx, content, mode)
}
