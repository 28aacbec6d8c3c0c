package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tarn/engine/upload"
	"tarn/format/folder"
	"tarn/internal/client"
	"tarn/openapi/tarnapi"
)

func loadCommand() *cobra.Command {
	var params tarnapi.LoadTableParams
	cmd := clientCommand("load FILE CATALOG.SCHEMA.TABLE", "Upload a Parquet, CSV or JSON file into a new or existing table", cobra.ExactArgs(2),
		func(ctx context.Context, c console, args []string) error {
			loaded, err := sendFile(ctx, c.Client, args[0], strings.ReplaceAll(args[1], "`", ""), params)
			if err != nil {
				return err
			}
			if err := c.say("Loaded %s rows into %s.", humanize.Comma(loaded.Rows), args[1]); err != nil || !loaded.Created && c.format == "table" {
				return err
			}
			rows := make([][]string, len(loaded.Columns))
			for i, column := range loaded.Columns {
				rows[i] = []string{column.Name, column.TypeText}
			}
			return c.show(loaded, []string{"column", "type"}, rows...)
		})
	flags := cmd.Flags()
	flags.StringVar(&params.Format, "format", "", "csv, json or parquet (default: from the file's extension)")
	flags.StringVar(&params.Encoding, "encoding", "", "encoding of text without a byte-order mark (default utf-8)")
	flags.StringVar(&params.Delimiter, "delimiter", "", "CSV: field separator (default: from the header)")
	flags.BoolVar(&params.Header, "header", false, "CSV: the first line is the header, although it looks like data")
	flags.StringVar(&params.Decimal, "decimal", "", "CSV: point for 1,234.5, or comma for 1.234,5")
	flags.StringVar(&params.DateOrder, "date-order", "", "CSV: dmy, mdy or ymd, for dates that are not ISO")
	flags.StringArrayVar(&params.Null, "null", nil, "CSV: text that means NULL, such as n/a (repeatable)")
	flags.StringArrayVar(&params.Text, "text", nil, "column of a new table to keep as STRING (repeatable)")
	return cmd
}

func sendFile(ctx context.Context, api *client.Client, path, table string, params tarnapi.LoadTableParams) (loaded tarnapi.Loaded, err error) {
	file, err := os.Open(path)
	if err != nil {
		return loaded, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return loaded, err
	}
	if info.Size() > upload.MaxFileBytes {
		return loaded, upload.ErrTooLarge
	}
	format := cmp.Or(params.Format, strings.ToLower(folder.FormatOfName(filepath.Ext(path)))) // not .csv.gz: an upload is never unpacked
	if params.Format == "" && !slices.Contains([]string{"csv", "json", "parquet"}, format) {
		return loaded, fmt.Errorf("the name %s does not tell the format: pass --format csv, json or parquet", path)
	}
	query := url.Values{
		"format": {format}, "encoding": {params.Encoding}, "delimiter": {params.Delimiter}, "decimal": {params.Decimal},
		"date_order": {params.DateOrder}, "null": params.Null, "text": params.Text, "header": {strconv.FormatBool(params.Header)},
	}
	var content io.Reader = file
	if term.IsTerminal(int(os.Stderr.Fd())) {
		bar := progressbar.DefaultBytes(cmp.Or(info.Size(), -1), filepath.Base(path))
		defer bar.Close()
		content = io.TeeReader(file, bar)
	}
	err = api.Do(ctx, http.MethodPost, client.Path(client.Tarn, "tables", table, "load")+"?"+query.Encode(), content, &loaded)
	return loaded, err
}
