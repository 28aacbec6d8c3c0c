// Package notebook reads the statements of a source file, which is plain SQL or a notebook in Databricks' source format.
package notebook

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Header is the first line of a notebook.
const Header = "-- Databricks notebook source"

var (
	cellBreak   = regexp.MustCompile(`(?m)^-- COMMAND -{10}[ \t]*$`)
	magic       = regexp.MustCompile(`\A\s*(?:-- DBTITLE .*\s*)?-- MAGIC[ \t]*(?:\n-- MAGIC[ \t]*)*%([\w-]+)`)
	placeholder = regexp.MustCompile(`\$\{[\w.-]+\}|\{\{ *\w+ *\}\}`)
	magicLine   = regexp.MustCompile(`(?m)^-- MAGIC ?`)
)

// Text decodes a file, which is UTF-8 unless a byte order mark says UTF-16. Its lines then end in \n.
func Text(path string, content []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), content)
	if err != nil || strings.ContainsRune(string(text), 0) {
		return "", errs.Invalidf("INVALID_SOURCE", "%s is not text in UTF-8, or in UTF-16 with a byte order mark.", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

// Statements cuts a file at its semicolons and between its cells. It leaves out Markdown, and refuses other languages.
func Statements(path string, content []byte) (statements []string, _ error) {
	text, err := Text(path, content)
	if err != nil {
		return nil, err
	}
	for i, cell := range cellBreak.Split(strings.TrimPrefix(text, Header), -1) {
		switch found := magic.FindStringSubmatch(cell); {
		case found == nil:
		case found[1] == "sql":
			cell = magicLine.ReplaceAllString(cell[len(found[0]):], "")
		case found[1] == "md" || found[1] == "md-sandbox":
			continue
		default:
			return nil, errs.Unsupportedf("%%%s, in cell %d of %s,", found[1], i+1, path)
		}
		statements = append(statements, split(cell)...)
	}
	return statements, nil
}

// split is [syntax.Split] for text with placeholders, which are not SQL yet.
func split(cell string) []string {
	masked := placeholder.ReplaceAllStringFunc(cell, func(match string) string { return strings.Repeat("_", len(match)) })
	statements, _ := syntax.Split(masked)
	end := 0
	for i, statement := range statements {
		start := end + strings.Index(masked[end:], statement)
		end = start + len(statement)
		statements[i] = cell[start:end]
	}
	return statements
}
