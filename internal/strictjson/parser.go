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
}

// NewParser returns a Parser for text that starts on the given line.
func NewParser(text io.Reader, line, maxDepth int) *Parser {
	return &Parser{Line: line, maxDepth: maxDepth, tokens: jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
}

// Next returns the next value, or io.EOF.
func (p *Parser) Next() (*Value, error) {
	p.skipSpace()
	root := &Value{Line: p.Line}
	return root, p.read(root, root)
}

// read fills in v, a part of root. The space before v has been skipped.
func (p *Parser) read(v, root *Value) error {
	token, err := p.tokens.ReadToken()
	switch token.Kind() {
	case '"':
		v.Scalar = token.String()
	case 't', 'f':
		v.Scalar = token.Bool()
	case '0':
		v.Scalar = plainNumber(json.Number(token.String()))
	case '[':
		v.Kind, err = List, p.readEntries(v, root, ']')
	case '{':
		v.Kind, err = Map, p.readEntries(v, root, '}')
		v.Deduplicate()
	}
	return err
}

func (p *Parser) readEntries(v, root *Value, end jsontext.Kind) error {
	if p.tokens.StackDepth() > p.maxDepth {
		return ErrTooDeep
	}
	isStreamed := p.OnItem != nil && p.tokens.StackDepth() == 2 && v.Key == "items" && end == ']'
	for p.skipSpace() != end {
		item := &Value{Line: p.Line}
		if end == '}' {
			key, err := p.tokens.ReadToken()
			if err != nil {
				return err
			}
			item.Key = key.String()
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
