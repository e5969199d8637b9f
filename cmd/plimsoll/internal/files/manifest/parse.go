package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"plimsoll.dev/plimsoll/internal/strictjson"
)

// format is YAML or JSON.
type format struct {
	parseSmall func(source) (*strictjson.Value, *Problem)
	// itemOffsets returns where each entry of a top-level "items" starts, and where the last one ends.
	itemOffsets func(source) []int
}

var (
	yamlFormat = format{parseYAML, yamlItemOffsets}
	jsonFormat = format{parseJSON, jsonItemOffsets}
	// itemMarker is the dash or comma before an item.
	itemMarker = regexp.MustCompile(`^( *)[-,]`)
)

func (f format) parse(text source) (*strictjson.Value, *Problem) {
	if problem := text.checkSize(); problem != nil {
		return nil, problem
	}
	return f.parseSmall(text)
}

// parser turns one file into objects. Its methods return false once reading is to stop.
type parser struct {
	yield func(*Object, error) bool
	usage *usage
	file  string
	// mayBeOtherData is set until an object is found in a file that nobody named:
	// folders also hold Helm values, JSON patches and the like.
	mayBeOtherData bool
}

// read takes the size of the file, or 0 if that is not known, and the number of its first line.
func (p *parser) read(file io.Reader, size int64, line int) bool {
	var text strings.Builder
	var err error
	if size <= maxFileSize {
		text.Grow(int(size))
		// Like kubectl, this takes UTF-8, and UTF-16 that starts with a byte-order mark.
		decoded := transform.NewReader(file, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator))
		size, err = io.Copy(&text, io.LimitReader(decoded, maxFileSize+1))
	}
	whole := source{Position{p.file, line}, text.String()}
	switch {
	case size > maxFileSize:
		return p.fail(Position{File: p.file}.problem("larger than the limit of %d GiB; split it into several files", maxFileSize>>30))
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return p.fail(whole.at(len(whole.text)).problem("a character that is not UTF-8; save the file as UTF-8"))
	case err != nil:
		return p.fail(unreadable(p.file, err))
	}
	for document, problem := range whole.documents() {
		if problem != nil && !p.fail(problem) || !document.isEmpty() && !p.document(document) {
			return false
		}
	}
	return true
}

func (p *parser) document(text source) bool {
	if !startOfJSON.MatchString(text.text) {
		return p.value(text, yamlFormat)
	}
	if first := text.text[:jsonLength(text.text)]; len(first) <= maxObjectSize && !json.Valid([]byte(first)) {
		// YAML's flow style is a superset of JSON. If the text is neither, JSON's error is the more helpful.
		if root, problem := yamlFormat.parse(text); problem == nil {
			return p.object(root, nil)
		}
		text.text = first
	}
	for !text.isEmpty() {
		if startOfLogs.MatchString(text.text) {
			return p.fail(text.at(strings.Index(text.text, "=")).problem(`has the container logs of "kubectl cluster-info dump"; run that command with --output-directory, and give the folder`))
		}
		parts := text.split(jsonLength(text.text))
		if text = parts[1]; !p.value(parts[0], jsonFormat) {
			return false
		}
	}
	return true
}

func (p *parser) value(text source, f format) bool {
	switch root, problem := f.parse(text); {
	case problem == nil:
		return root.Kind == strictjson.Scalar && root.Scalar == nil || p.object(root, nil)
	case problem.isTooLarge:
		return p.largeList(text, f, problem)
	default:
		return p.fail(problem)
	}
}

// largeList parses a List item by item, since a snapshot of a large cluster would need dozens of times its size in memory.
// It reports tooLarge if text is not a List.
func (p *parser) largeList(text source, f format, tooLarge *Problem) bool {
	offsets := f.itemOffsets(text)
	if len(offsets) < 2 {
		return p.fail(tooLarge)
	} else if len(offsets) > maxObjects+1 {
		return p.fail(text.problem(tooManyObjects, maxObjects))
	}
	parts := text.split(offsets...)
	before, items, after := parts[0], parts[1:len(parts)-1], parts[len(parts)-1]
	root, problem := f.parse(source{text.Position, before.text + after.text})
	if problem != nil {
		if problem.Line >= items[0].Line {
			problem.Line += after.Line - items[0].Line
		}
		return p.fail(problem)
	}
	list := p.newObject(root, nil)
	if !list.isList() || list.checkHeader() != nil {
		return p.fail(tooLarge)
	}
	p.mayBeOtherData = false
	for _, item := range items {
		item.text = itemMarker.ReplaceAllString(item.text, "$1 ")
		if v, problem := f.parse(item); problem != nil && !p.fail(problem) || problem == nil && !p.object(v, list) {
			return false
		}
	}
	return true
}

// newObject takes the List that v is an item of, or nil. The items of a list such as NodeList take their type from it.
func (p *parser) newObject(v *strictjson.Value, list *Object) *Object {
	o := (&Object{file: p.file, usage: p.usage}).with(v)
	if o.Kind == "" && o.APIVersion == "" && list != nil && list.Kind != "List" {
		o.APIVersion, o.Kind = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
	}
	return o
}

// object yields v or, if it is a List, its items.
func (p *parser) object(v *strictjson.Value, list *Object) bool {
	o := p.newObject(v, list)
	if p.mayBeOtherData && !o.resemblesObject() {
		return true
	}
	problem := o.checkHeader()
	switch {
	case problem != nil && (o.Kind == "" || o.APIVersion == ""):
		return p.emit(problem.Position, o, problem)
	case problem != nil:
		return p.fail(problem)
	}
	p.mayBeOtherData = false
	if o.isList() {
		return !slices.ContainsFunc(v.Get("items").Items, func(item *strictjson.Value) bool { return !p.object(item, o) })
	}
	return p.emit(o.Position(""), o, nil)
}

func (p *parser) fail(problem *Problem) bool { return p.emit(problem.Position, nil, problem) }

func (p *parser) emit(at Position, o *Object, err error) bool {
	if problem := p.usage.admit(at); problem != nil {
		p.yield(nil, problem)
		return false
	}
	return p.yield(o, err)
}
