package record

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"tarn/dialect/scalar"
)

const maxXMLDepth = 100

// xmlFile gives each element of the row tag as the JSON object that Spark would see: attributes and children are keys,
// and a child that repeats is an array. Names lose their namespaces.
type xmlFile struct {
	*source
	decoder *xml.Decoder
	// rows and others count the elements that are records, and those around them.
	rows, others int
}

func openXML(s *source, content io.Reader) error {
	f := &xmlFile{source: s, decoder: xml.NewDecoder(&s.text)}
	f.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	s.next = f.next
	return s.decode(content)
}

func (f *xmlFile) next() (row, error) {
	_, rowTag, prefixed := strings.Cut(f.job.RowTag, ":")
	if !prefixed {
		rowTag = f.job.RowTag
	}
	for {
		if _, err := f.takeRead(); err != nil {
			return row{}, err
		}
		f.line = f.text.lines + 1
		token, err := f.token()
		if errors.Is(err, io.EOF) && f.rows == 0 && f.others != 1 {
			return row{}, complainf("Check the option rowTag.", "the file has no element <%s>", f.job.RowTag)
		} else if err != nil {
			return row{}, err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == rowTag {
			f.rows++
			return f.record(start)
		} else if ok {
			f.others++
		}
	}
}

func (f *xmlFile) takeRead() ([]byte, error) {
	return f.text.take(int(f.decoder.InputOffset() - f.text.offset))
}

func (f *xmlFile) token() (xml.Token, error) {
	token, err := f.decoder.Token()
	if refusal, ok := errors.AsType[*xml.SyntaxError](err); ok {
		if f.line = refusal.Line; refusal.Msg == "invalid UTF-8" {
			return nil, errEncoding
		}
		return nil, complainf("", "this is not XML: %.200s", refusal.Msg)
	}
	return token, err
}

func (f *xmlFile) record(start xml.StartElement) (r row, _ error) {
	encoded, err := f.element(start, 0)
	if err == nil {
		r.text, err = f.takeRead()
	}
	if err == nil {
		r.object, err = f.parser.ParseBytes(encoded)
	}
	return r, err
}

// parts gathers what an element holds, as JSON by name.
type parts struct {
	names  []string
	values map[string][][]byte
}

func (p *parts) add(name string, value []byte) {
	if p.values == nil {
		p.values = map[string][][]byte{}
	}
	if p.values[name] == nil {
		p.names = append(p.names, name)
	}
	p.values[name] = append(p.values[name], value)
}

func (p *parts) encode() []byte {
	object := []byte{'{'}
	for _, name := range p.names {
		if object = appendKey(object, name); len(p.values[name]) == 1 {
			object = append(object, p.values[name][0]...)
		} else {
			object = append(append(append(object, '['), bytes.Join(p.values[name], []byte(","))...), ']')
		}
	}
	return append(object, '}')
}

func (f *xmlFile) element(start xml.StartElement, depth int) ([]byte, error) {
	if depth > maxXMLDepth {
		return nil, complainf("", "a record may be at most %d levels deep", maxXMLDepth)
	}
	var held parts
	for _, attribute := range start.Attr {
		name := attribute.Name
		isNil := name.Local == "nil" && strings.HasSuffix(name.Space, "XMLSchema-instance")
		if !f.job.SkipsAttributes && name.Space != "xmlns" && name.Local != "xmlns" && !isNil {
			held.add(f.job.AttributePrefix+name.Local, f.leaf(attribute.Value))
		}
	}
	for text := []byte(nil); ; {
		token, err := f.token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			text = append(text, token...)
		case xml.StartElement:
			child, err := f.element(token, depth+1)
			if err != nil {
				return nil, err
			}
			held.add(token.Name.Local, child)
		case xml.EndElement:
			if held.names == nil && depth > 0 {
				return f.leaf(string(text)), nil
			} else if len(bytes.TrimSpace(text)) > 0 {
				held.add(f.job.ValueTag, f.leaf(string(text)))
			}
			return held.encode(), nil
		}
	}
}

func (f *xmlFile) leaf(text string) []byte {
	if f.job.TrimLeft == nil || *f.job.TrimLeft {
		text = strings.TrimSpace(text)
	}
	if text == "" || slices.Contains(f.job.Null, text) {
		return []byte("null")
	}
	return scalar.AppendQuoted(nil, text)
}
