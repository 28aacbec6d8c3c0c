package bundle

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tarn/metastore"
	"tarn/pipeline/notebook"
)

// localPath says where a source is in the bundle's folder. A relative path starts at the file that has it. It reports false for
// one that is on the server already.
func (b *Bundle) localPath(s scalar) (path string, isLocal bool, _ error) {
	path, isLocal = strings.CutPrefix(s.text, b.filePath+"/")
	if !isLocal {
		if s.text == "" || strings.HasPrefix(s.text, "/") || strings.HasPrefix(s.text, "dbfs:") {
			return "", false, nil
		}
		path = filepath.Join(filepath.Dir(s.file), s.text)
	}
	if !filepath.IsLocal(path) {
		return "", false, s.errorf("%s is outside the bundle's folder", s.text)
	}
	return filepath.Clean(path), true, nil
}

// addFile reads a source for uploading, and returns where it will be.
func (b *Bundle) addFile(path string, named scalar) (scalar, error) {
	file := filepath.Join(b.options.Dir, path)
	info, err := os.Stat(file)
	if err != nil && filepath.Ext(path) == "" { // a notebook goes by its name alone too
		return b.addFile(path+".sql", named)
	}
	switch {
	case !metastore.IsSQLFile(path):
		return named, named.errorf("[UNSUPPORTED_TASK_TYPE] Tarn runs only .sql files, and %s is not one", path)
	case err != nil || !info.Mode().IsRegular():
		return named, named.errorf("there is no file %s", path)
	case info.Size() > metastore.MaxSourceBytes:
		return named, named.errorf("%s is larger than %d bytes", path, metastore.MaxSourceBytes)
	}
	content, err := os.ReadFile(file)
	if err == nil {
		_, err = notebook.Statements(path, content)
	}
	remote := filepath.Join(b.filePath, path)
	b.files[remote] = content
	return text(remote), err
}

// placeFile replaces the path in a field by the one that the file will have in the workspace.
func (b *Bundle) placeFile(holder object, field string) error {
	named, _ := holder[field].(scalar)
	path, isLocal, err := b.localPath(named)
	if isLocal {
		holder[field], err = b.addFile(path, named)
	}
	return err
}

// placeLibraries gives a library for each file that a pipeline's libraries name or match.
func (b *Bundle) placeLibraries(libraries []any) (placed []any, _ error) {
	seen := map[string]bool{}
	for _, library := range libraries {
		var named scalar
		for kind := range objectAt(library) {
			named, _ = merge(at(library, kind, "path"), at(library, kind, "include"), "").(scalar)
		}
		path, isLocal, err := b.localPath(named)
		if err != nil {
			return nil, err
		} else if !isLocal {
			placed = append(placed, library)
			continue
		}
		paths := b.matches(path)
		if len(paths) == 0 {
			return nil, named.errorf("%s matches no .sql file", named.text)
		}
		for _, path := range paths {
			remote, err := b.addFile(path, named)
			if err != nil {
				return nil, err
			}
			if !seen[remote.text] {
				seen[remote.text], placed = true, append(placed, object{"file": object{"path": remote}})
			}
		}
	}
	return placed, nil
}

// matches lists the code that a path, a folder or a pattern stands for. It keeps other languages, to be refused by name.
func (b *Bundle) matches(path string) []string {
	if info, err := os.Stat(filepath.Join(b.options.Dir, path)); err == nil && info.IsDir() {
		path += "/**"
	} else if err == nil || !strings.ContainsAny(path, "*?[") {
		return []string{path}
	}
	files, _ := b.glob(path) // a bad pattern matches nothing
	return slices.DeleteFunc(files, func(file string) bool {
		return strings.HasPrefix(filepath.Base(file), ".") || !metastore.IsSQLFile(file) && !metastore.IsOtherCode(file)
	})
}
