package format

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// ClusterProperty holds the names of a table's clustering columns, as a JSON array.
const ClusterProperty = "tarn.clusterBy"

// WithClustering returns properties that name other clustering columns, or none.
func WithClustering(properties map[string]string, columns []string) map[string]string {
	edited := map[string]string{}
	maps.Copy(edited, properties)
	text, _ := json.Marshal(columns) // strings always encode
	if edited[ClusterProperty] = string(text); len(columns) == 0 {
		delete(edited, ClusterProperty)
	}
	return edited
}

const (
	// MaxRewriteBytes bounds what is sorted at once, and about what one commit rewrites.
	MaxRewriteBytes = 4 << 30
	// A clustered table that names no file size has about clusteredFiles files, so that there is something to skip.
	defaultFileSize, minClusteredSize, clusteredFiles = 256 << 20, 16 << 20, 64
	// Nobody asked for background work, so it waits until a partition has this many files to merge.
	minAutomaticFiles = 50
)

// Cube names files that were sorted together, so that their ranges do not overlap.
type Cube struct {
	// Order stands for the columns, and is empty in a file that is not sorted.
	Order, ID string
}

// OthersOrder is that of files which another engine has clustered, and which are left to it.
const OthersOrder = "others"

// KeptFile is a file as upkeep sees it.
type KeptFile struct {
	File
	Cube        Cube
	DeletedRows int64
	// Spare is set if it may hold columns that were dropped.
	Spare bool
}

// Arrangement is how a table's rows are spread over files, and how they should be.
type Arrangement struct {
	Files []KeptFile
	// ClusterBy holds positions among the table's columns.
	ClusterBy []int
	// FileSize is zero unless the table names one.
	FileSize int64
	// Carried are further columns, which queries do not see, and which a row takes along when it moves.
	Carried []Column
}

// Rewrite chooses files whose rows are worth writing anew.
type Rewrite struct {
	// Order is that of the new files' [Cube].
	Order string
	// FileSize is what they should have.
	FileSize int64
	// Full takes every file, and Purge those that hold deleted rows or dropped columns.
	Full, Purge bool
	// Automatic takes only what repays the effort.
	Automatic bool
}

// TargetSize is the size that a table's files should have.
func (a Arrangement) TargetSize(sorted bool) int64 {
	if a.FileSize > 0 || !sorted {
		return cmp.Or(a.FileSize, defaultFileSize)
	}
	return min(max(Bin(a.Files).Size()/clusteredFiles, minClusteredSize), defaultFileSize)
}

// Bin is files of one partition that are rewritten together.
type Bin []KeptFile

// Size is in bytes.
func (b Bin) Size() (size int64) {
	for _, file := range b {
		size += file.Size
	}
	return size
}

// Files are the bin's, in the table's order.
func (b Bin) Files() []File {
	files := make([]File, len(b))
	for i, file := range b {
		files[i] = file.File
	}
	slices.SortFunc(files, func(a, b File) int { return a.Number - b.Number })
	return files
}

// Rows counts the rows that are not deleted, if every file tells.
func (b Bin) Rows() (rows int64, known bool) {
	for _, file := range b {
		if rows += file.Rows - file.DeletedRows; file.Rows == 0 {
			return 0, false
		}
	}
	return rows, true
}

// thin reports whether readers spend a twentieth of their work on deleted rows.
func (f KeptFile) thin() bool { return f.DeletedRows*20 > f.Rows }

// Plan returns the bins to rewrite.
func (r Rewrite) Plan(files []KeptFile) (bins []Bin) {
	for _, partition := range groups(files, func(file KeptFile) string { return strings.Join(file.Partition, "\x00") }) {
		limit := r.FileSize
		if r.Order != "" {
			limit = max(limit, MaxRewriteBytes)
		}
		for _, bin := range pack(r.choose(partition), limit) {
			if r.Full || r.Purge || r.improves(bin) {
				bins = append(bins, bin)
			}
		}
	}
	return bins
}

func (r Rewrite) improves(bin Bin) bool {
	if r.Order == "" {
		return len(bin) > 1 || bin[0].thin()
	}
	return slices.ContainsFunc(bin, func(file KeptFile) bool { return file.thin() || file.Cube.Order != r.Order })
}

func (r Rewrite) choose(partition Bin) Bin {
	switch {
	case r.Full:
		return partition
	case r.Purge:
		return slices.DeleteFunc(partition, func(file KeptFile) bool { return file.Deleted == nil && !file.Spare })
	}
	var chosen, sorted Bin
	var optional []Bin
	for _, file := range partition {
		switch {
		case file.Cube.Order == OthersOrder:
		case file.thin() || r.Order != "" && file.Cube.Order != r.Order:
			chosen = append(chosen, file)
		case r.Order != "":
			sorted = append(sorted, file)
		case file.Size < r.FileSize/2 && file.Cube.Order == "": // merging sorted files would undo their order
			optional = append(optional, Bin{file})
		}
	}
	due := chosen.Size() >= r.FileSize/2
	if r.Order != "" {
		due, optional = due || len(chosen) >= minAutomaticFiles, groups(sorted, func(file KeptFile) string { return file.Cube.ID })
	}
	chosen = r.absorb(chosen, optional)
	if r.Automatic && !due && (len(chosen) < minAutomaticFiles || r.Order != "") {
		return nil
	}
	return chosen
}

// absorb adds each group that is no larger than all that came before it, smallest first. A row is thus rewritten
// only when its group doubles, and a table has few cubes however often it is clustered.
func (r Rewrite) absorb(chosen Bin, optional []Bin) Bin {
	slices.SortStableFunc(optional, func(a, b Bin) int { return cmp.Compare(a.Size(), b.Size()) })
	total, cheap := chosen.Size(), r.FileSize/2
	if r.Automatic {
		cheap = r.FileSize / 16
	}
	for _, group := range optional {
		size := group.Size()
		if size > max(total, cheap) || r.Order != "" && total+size > MaxRewriteBytes {
			continue
		}
		chosen, total = append(chosen, group...), total+size
	}
	return chosen
}

func groups(files []KeptFile, key func(KeptFile) string) (bins []Bin) {
	positions := map[string]int{}
	for _, file := range files {
		i, seen := positions[key(file)]
		if !seen {
			i, positions[key(file)], bins = len(bins), len(bins), append(bins, nil)
		}
		bins[i] = append(bins[i], file)
	}
	return bins
}

// pack keeps neighbours together, since rows that came at one time tend to be asked for together.
func pack(files Bin, limit int64) (bins []Bin) {
	slices.SortFunc(files, func(a, b KeptFile) int { return a.Number - b.Number })
	var size int64
	for _, file := range files {
		if size += file.Size; bins == nil || size > limit {
			bins, size = append(bins, nil), file.Size
		}
		bins[len(bins)-1] = append(bins[len(bins)-1], file)
	}
	return bins
}

// Slices says into how many parts to cut rows along each of several columns in turn, to get about that many files.
func Slices(files int64, columns int) []int64 {
	counts, product := slices.Repeat([]int64{1}, columns), int64(1)
	for i := 0; product/counts[i]*(counts[i]+1) <= files; i = (i + 1) % columns {
		product = product / counts[i] * (counts[i] + 1)
		counts[i]++
	}
	return counts
}
