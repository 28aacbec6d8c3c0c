package folder

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"tarn/format"
	"tarn/format/record"
	"tarn/internal/errs"
	"tarn/storage"
)

// MaxFiles is the most that one statement reads, and so bounds the memory that a listing takes.
const MaxFiles = 500_000

// SplitPattern cuts a path before the first segment that has a wildcard. A backslash makes the next character plain.
func SplitPattern(path string) (root, pattern string) {
	at := strings.IndexAny(path, `*?[{\`)
	if at < 0 {
		return path, ""
	}
	at = strings.LastIndexByte(path[:at], '/') + 1
	if pattern = strings.TrimRight(path[at:], "/"); strings.Contains(path[:at], "://") {
		pattern = unescape(pattern)
	}
	return path[:at], pattern
}

// CheckPattern refuses one that is malformed, or that could take long to match.
func CheckPattern(pattern string) error {
	const maxWays = 4096
	ways := 1 << min(strings.Count(pattern, "**"), 20)
	for _, group := range strings.Split(pattern, "{")[1:] {
		ways = min(ways*(strings.Count(group, ",")+1), maxWays+1)
	}
	if !doublestar.ValidatePattern(pattern) || ways > maxWays || len(pattern) > storage.MaxLocationLength {
		return errs.Invalidf("INVALID_PATH", "The pattern %.300q is malformed, or has more than %d alternatives.", pattern, maxWays)
	}
	return nil
}

// Taken says which files a listing leaves out. Path spares asking the store about them. Either may be nil.
type Taken struct {
	Path func(storage.Location) bool
	File func(storage.Entry) bool
}

// List returns the data files, by path. If there are more than limit, it stops early and returns only so many.
func (f Folder) List(ctx context.Context, s *Settings, taken Taken, limit int) (files []storage.Entry, more bool, err error) {
	if err := CheckPattern(s.Pattern); err != nil {
		return nil, false, err
	}
	level, err := f.roots(ctx, s)
	for err == nil && len(level) > 0 && len(files) <= limit {
		var dirs []storage.Entry
		for _, entry := range level {
			switch {
			case !entry.IsDir && f.selects(s, entry) && (taken.File == nil || !taken.File(entry)):
				files = append(files, entry)
			case entry.IsDir && f.mayHold(s, entry.Location):
				dirs = append(dirs, entry)
			}
		}
		if len(dirs) > MaxFiles {
			return nil, false, errs.Limitf("At most %d folders can be read at one depth.", MaxFiles)
		}
		inside := make([][]storage.Entry, len(dirs))
		err = format.Each(ctx, dirs, func(ctx context.Context, i int, dir storage.Entry) (err error) {
			inside[i], err = f.visible(ctx, dir.Location, taken.Path)
			return err
		})
		level = slices.Concat(inside...)
	}
	slices.SortFunc(files, func(a, b storage.Entry) int { return strings.Compare(a.Location.Path(), b.Location.Path()) })
	return files[:min(len(files), limit)], len(files) > limit, err
}

// roots is where a listing starts: at the root, or at the only files that are wanted.
func (f Folder) roots(ctx context.Context, s *Settings) (roots []storage.Entry, _ error) {
	names := slices.Compact(slices.Sorted(slices.Values(s.Only)))
	if names == nil {
		names = []string{""}
	}
	for _, name := range names {
		at, err := f.Root.Join(name)
		if err != nil {
			return nil, err
		}
		switch entry, err := f.Store.Stat(ctx, at); {
		case errors.Is(err, fs.ErrNotExist) && name == "":
		case errors.Is(err, fs.ErrNotExist) || err == nil && entry.IsDir && name != "":
			return nil, errs.Invalidf("PATH_NOT_FOUND", "There is no file %s.", f.Name(at))
		case err != nil:
			return nil, err
		case !slices.ContainsFunc(roots, func(root storage.Entry) bool { return root.Location == at }):
			roots = append(roots, entry)
			// In a bucket, some tools mark a folder with an empty object of its own name.
			if name == "" && !entry.IsDir && entry.Size == 0 && at.Host() != "" {
				roots = append(roots, storage.Entry{Location: at, IsDir: true})
			}
		}
	}
	return roots, nil
}

// hidden holds, as in Spark, for the names that are not data.
func hidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") || strings.HasSuffix(name, "._COPYING_")
}

func (f Folder) visible(ctx context.Context, dir storage.Location, taken func(storage.Location) bool) ([]storage.Entry, error) {
	entries, err := storage.ListExcept(ctx, f.Store, dir, taken)
	shown := entries[:0]
	for _, entry := range entries {
		switch name := entry.Location.Name(); {
		case name == "_delta_log" || name == "_spark_metadata" || name == ".hoodie":
			return nil, errs.Invalidf("DELTA_INVALID_FORMAT", "%s holds the log %s, so its files alone would give wrong rows. "+
				"Read a Delta table in the format DELTA.", f.Name(dir), name)
		case hidden(name):
		case entry.Special:
			return nil, errs.Invalidf("INVALID_PATH", "%s is a symbolic link, device or pipe, which Tarn does not read.", f.Name(entry.Location))
		default:
			if _, err := dir.Join(name); err != nil { // the engine's list of paths cannot hold such a name
				return nil, err
			}
			shown = append(shown, entry)
		}
	}
	return shown, err
}

func (f Folder) relative(at storage.Location) string {
	return strings.TrimPrefix(strings.TrimPrefix(at.Path(), f.Root.Path()), "/")
}

func (f Folder) selects(s *Settings, file storage.Entry) bool {
	switch {
	case file.Size == 0 && s.Format != record.Binary,
		!s.after.IsZero() && !file.Modified.After(s.after), !s.before.IsZero() && !file.Modified.Before(s.before),
		s.namePattern != "" && !doublestar.MatchUnvalidated(s.namePattern, file.Location.Name()):
		return false
	}
	if s.Pattern == "" {
		return true
	}
	for at := file.Location; at != f.Root; at = at.Parent() {
		if doublestar.MatchUnvalidated(s.Pattern, f.relative(at)) {
			return true
		}
	}
	return false
}

// mayHold is false for a folder that need not be listed.
func (f Folder) mayHold(s *Settings, dir storage.Location) bool {
	if dir == f.Root {
		return true
	}
	var parts []string
	if s.Pattern != "" {
		parts = strings.Split(s.Pattern, "/")
	}
	for i, name := range strings.Split(f.relative(dir), "/") {
		switch {
		case i >= len(parts):
			return s.recursive || strings.Contains(dir.Name(), "=")
		case strings.Contains(parts[i], "**") || !doublestar.ValidatePattern(parts[i]): // or braces that span folders
			return true
		case !doublestar.MatchUnvalidated(parts[i], name):
			return false
		}
	}
	return true
}
