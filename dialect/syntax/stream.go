package syntax

import "strings"

// Stream is a relation of which a flow reads what is new. It holds a [TableRef] or a [TableFunction], with the alias.
type Stream struct {
	Relation
	// Options are those of WITH, by name in lowercase.
	Options map[string]string
}

// atStream tells the keyword from a table of that name, which can still have an alias after AS.
func (p *parser) atStream() bool {
	if p.at("CLOUD_FILES (") || p.at("STREAM (") {
		return true
	}
	if !p.at("STREAM") {
		return false
	}
	next := p.peekAt(1)
	return next.kind == tokenQuotedName || next.kind == tokenWord && !notAliases[next.key] && !clauseWords[next.key]
}

func (p *parser) stream() Relation {
	stream := &Stream{Options: map[string]string{}}
	enclosed := p.accept("STREAM") && p.accept("(")
	at, name := p.pos(), p.objectName()
	table := &TableRef{Name: name}
	alias := &table.Alias
	if stream.Relation = table; p.at("(") {
		function := &TableFunction{Call: p.functionCall(at, name.Parts).(*Call)}
		stream.Relation, alias = function, &function.Alias
	}
	if p.streamClauses(stream); enclosed {
		p.expect(")")
		p.streamClauses(stream)
	}
	if p.atMoment() {
		panic(p.unsupported("Time travel in a stream, which takes WITH (startingVersion = …) instead,"))
	}
	*alias = p.alias()
	p.streamClauses(stream)
	return stream
}

// streamClauses drops a watermark: it bounds the state of a query, and Tarn keeps none between batches.
func (p *parser) streamClauses(stream *Stream) {
	if p.at("WITH (") {
		p.take()
		for key, value := range p.properties() {
			if stream.Options[strings.ToLower(key)] = value; value == "" {
				stream.Options[strings.ToLower(key)] = "true"
			}
		}
	}
	if p.accept("WATERMARK") {
		p.objectName()
		p.expect("DELAY OF")
		p.primary()
	}
}
