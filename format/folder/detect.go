package folder

import (
	"bytes"
	"context"
	"io"
	"path"
	"strings"

	"tarn/format"
	"tarn/format/record"
	"tarn/internal/errs"
	"tarn/storage"
)

var formatsByExtension = map[string]string{
	".parquet": format.Parquet, ".pq": format.Parquet, ".csv": record.CSV, ".tsv": record.CSV, ".psv": record.CSV,
	".json": record.JSON, ".jsonl": record.JSON, ".ndjson": record.JSON, ".xml": record.XML, ".avro": record.Avro, ".orc": "ORC",
	".txt": record.Text, ".log": record.Text,
}

var formatsByStart = map[string]string{"PAR1": format.Parquet, "Obj\x01": record.Avro, "ORC": "ORC", "{": record.JSON, "[": record.JSON, "<": record.XML}

// FormatOfName is the format that a file's extension tells, or empty.
func FormatOfName(name string) string {
	compression, _ := record.Compression(name)
	return formatsByExtension[strings.ToLower(path.Ext(name[:len(name)-len(compression)]))]
}

// detect goes by the files' names, which must agree, or else by how the first one starts.
func (f Folder) detect(ctx context.Context, files []storage.Entry) (string, error) {
	if len(files) == 0 {
		return "", errs.Invalidf("PATH_NOT_FOUND", "There are no files at %s to take a format from.", f.Name(f.Root))
	}
	first := files[0].Location
	found := FormatOfName(first.Name())
	for _, file := range files {
		if FormatOfName(file.Location.Name()) != found {
			return "", errs.Invalidf("UNABLE_TO_INFER_SCHEMA", "%s and %s seem to differ in format. Choose files with a pattern, as in /*.csv.",
				f.Name(first), f.Name(file.Location))
		}
	}
	if found != "" {
		return found, nil
	}
	content, err := f.Store.Open(ctx, first)
	if err != nil {
		return "", format.Unreadable(first, err, "it is missing")
	}
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, 256))
	for start, found := range formatsByStart {
		if bytes.HasPrefix(bytes.TrimLeft(head, "\uFEFF \t\r\n"), []byte(start)) {
			return found, nil
		}
	}
	return "", errs.Invalidf("UNABLE_TO_INFER_SCHEMA", "The format of %s cannot be told. Name it, as in format => 'csv'.", f.Name(first)).Because(err)
}
