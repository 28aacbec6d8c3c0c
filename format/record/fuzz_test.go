package record

import (
	"testing"

	"tarn/internal/fuzztest"
)

// FuzzFile checks that a survey and a scan end in rows or a named error, and that a file which passes strictly gives as many rows leniently.
func FuzzFile(f *testing.F) {
	formats := []Options{{Format: CSV, Header: true}, {Format: JSON}, {Format: XML, RowTag: "r"}, {Format: Avro}, {Format: Text}}
	const avroSchema = `{"type":"record","name":"r","fields":[{"name":"a","type":"long"}]}`
	for i, seed := range []string{
		"\ufeffa;b;c\r\n1;\"x\"\"\ny\";2024-01-31\n;;\n",
		`{"a":1,"b":"\u00e9","s":{"x":[1.5,null]}}` + "\n" + `[{"a":"x"},{"c":"2024-01-31"}]`,
		`<?xml version="1.0"?><all><r a="1"><b><![CDATA[x]]>&amp;</b><s><x>1</x><x>2</x></s></r></all>`,
		"Obj\x01\x02\x16avro.schema\x84\x01" + avroSchema + "\x000123456789abcdef\x04\x04\x02\x040123456789abcdef",
		"a\r\nb",
	} {
		f.Add(seed, uint8(i))
	}
	f.Fuzz(func(t *testing.T, content string, format uint8) {
		options, columns := formats[int(format)%len(formats)], "a BIGINT, b STRING, c DATE, s STRUCT<x: ARRAY<DOUBLE>>"
		if options.Format == Text {
			columns = "value STRING"
		}
		defer fuzztest.Bounded(t, len(content))()
		job := jobOf(t, options, columns, content)
		job.Files[0].Size = int64(len(content))
		if options.Format != Text {
			_, err := Survey(t.Context(), job, openMemory)
			fuzztest.Refused(t, err)
		}
		lenient, lenientErr := read(t, job)
		fuzztest.Refused(t, lenientErr)
		job.Mode = Fail
		if strict, err := read(t, job); !fuzztest.Refused(t, err) && (lenientErr != nil || len(strict) != len(lenient)) {
			t.Errorf("strictly it has the rows %q, and leniently %q: %v", strict, lenient, lenientErr)
		}
	})
}
