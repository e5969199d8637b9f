package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrTooDeep is the error for JSON that nests too deep.
var ErrTooDeep = errors.New("too deep")

// Parser reads a stream of JSON values. It drops metadata.managedFields, which is most of a snapshot and which nothing reads.
type Parser struct {
	// Line is the line of the latest token, or of the error.
	Line int
	// OnItem, if set, gets each entry of a top-level "items", and the part of the list that precedes it. The entry is not kept.
	OnItem func(list, item *Value)

	tokens   *jsontext.Decoder
	maxDepth int
	// scalars has the latest keys and values by their text. A snapshot repeats nearly all of them, and its objects then share the memory.
	scalars     map[string]any
	scalarBytes int
}

const maxScalarBytes = 256 << 10

// NewParser returns a Parser for text that starts on the given line.
func NewParser(text io.Reader, line, maxDepth int) *Parser {
	return &Parser{Line: line, maxDepth: maxDepth, scalars: map[string]any{}, tokens: jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
}

// Next returns the next value, or io.EOF.
func (p *Parser) Next() (*Value, error) {
	p.skipSpace()
	root := &Value{Line: p.Line}
	return root, p.read(root, root)
}

// read fills in v, a part of root. The space before v has been skipped.
func (p *Parser) read(v, root *Value) (err error) {
	switch p.tokens.PeekKind() {
	case '[':
		v.Kind, err = List, p.readEntries(v, root, ']')
	case '{':
		v.Kind, err = Map, p.readEntries(v, root, '}')
		v.Deduplicate()
	default:
		v.Scalar, err = p.readScalar()
	}
	return err
}

func (p *Parser) readScalar() (any, error) {
	raw, err := p.tokens.ReadValue()
	scalar, isKnown := p.scalars[string(raw)]
	if err != nil || isKnown {
		return scalar, err
	}
	switch raw.Kind() {
	case '"':
		text, _ := jsontext.AppendUnquote(nil, raw) // It replaces what is not UTF-8.
		scalar = string(text)
	case 't', 'f':
		scalar = raw.Kind() == 't'
	case '0':
		scalar = plainNumber(json.Number(raw))
	}
	if p.scalarBytes += len(raw); p.scalarBytes > maxScalarBytes {
		p.scalars, p.scalarBytes = map[string]any{}, 0
	}
	p.scalars[string(raw)] = scalar
	return scalar, nil
}

func (p *Parser) readEntries(v, root *Value, end jsontext.Kind) error {
	if _, err := p.tokens.ReadToken(); err != nil {
		return err
	} else if p.tokens.StackDepth() > p.maxDepth {
		return ErrTooDeep
	}
	isStreamed := p.OnItem != nil && p.tokens.StackDepth() == 2 && v.Key == "items" && end == ']'
	for p.skipSpace() != end {
		item := &Value{Line: p.Line}
		if end == '}' {
			key, err := p.readScalar()
			if err != nil {
				return err
			}
			item.Key = key.(string)
			p.skipSpace()
		}
		var err error
		if v.Key == "metadata" && item.Key == "managedFields" {
			var dropped []byte
			dropped, err = p.tokens.ReadValue()
			p.Line += bytes.Count(dropped, []byte("\n"))
		} else if err = p.read(item, root); !isStreamed {
			v.Items = append(v.Items, item)
		} else if err == nil {
			p.OnItem(root, item)
		}
		if err != nil {
			return err
		}
	}
	_, err := p.tokens.ReadToken()
	return err
}

// skipSpace counts the lines up to the next token, and returns the token's kind. Call it once for each token.
func (p *Parser) skipSpace() jsontext.Kind {
	kind, lines := p.tokens.PeekKind(), 0
	for _, c := range p.tokens.UnreadBuffer() {
		if c == '\n' {
			lines++
		} else if c > ' ' && c != ',' && c != ':' {
			p.Line += lines
			break
		}
	}
	return kind
}

// plainNumber reads a number as kubectl does, for which 50.0 is 50.
func plainNumber(number json.Number) any {
	if whole, err := number.Int64(); err == nil {
		return whole
	} else if fraction, err := number.Float64(); err == nil {
		return fraction
	}
	return number
}
