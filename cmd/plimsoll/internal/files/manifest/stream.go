package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"plimsoll.dev/plimsoll/internal/strictjson"
)

// byteOrderMark may start any YAML document, as it does in files that were joined with cat.
const byteOrderMark = "\ufeff"

// batchSize is how much of a YAML List is parsed at a time, once the List is known to be large.
const batchSize = 128 << 10

var (
	startOfJSON = regexp.MustCompile(`^\s*\{\s*"`)
	// startOfItems captures the indentation and dash of a YAML List's first item.
	startOfItems = regexp.MustCompile(`(?m)^items:.*\n(?:\s*(?:#.*)?\n)*( *-)`)
	// blank matches nothing but space, comments and YAML's end marker.
	blank = regexp.MustCompile(`^(?:\s|#.*|(?m:^)\.\.\.)*$`)
)

// source is a stretch of a file's text, and the position at which it starts.
type source struct {
	Position
	text string
}

// at returns the position of a byte of the text.
func (s source) at(offset int) Position {
	return Position{File: s.File, Line: s.Line + strings.Count(s.text[:offset], "\n")}
}

// read yields the objects of a file, whose first line has the given number.
func (r *reader) read(file io.Reader, line int) {
	// Like kubectl, this takes UTF-8, and UTF-16 that starts with a byte-order mark.
	rest := transform.NewReader(bufio.NewReaderSize(file, 64<<10), unicode.BOMOverride(transform.Nop))
	start, _ := io.ReadAll(io.LimitReader(rest, maxObjectSize)) // The next read repeats the error.
	text := io.MultiReader(bytes.NewReader(start), rest)
	if len(start) == maxObjectSize && startOfJSON.Match(start) {
		r.json(text, line, true)
	} else if problem := r.documents(text, line); problem != nil {
		r.fail(problem)
	}
}

// documents splits a file where kubectl does: at every line that starts with "---". It refuses the same lines, too.
// It returns a problem that keeps the rest of the file from being read.
func (r *reader) documents(file io.Reader, firstLine int) *Problem {
	var text strings.Builder
	start, here := Position{r.file, firstLine}, Position{r.file, firstLine}
	lines, takeAt := bufio.NewScanner(file), maxObjectSize
	lines.Buffer(nil, maxObjectSize)
	for !r.stopped && lines.Scan() {
		// A carriage return alone also ends a line.
		for line := range strings.SplitSeq(strings.TrimLeft(lines.Text(), byteOrderMark), "\r") {
			if !utf8.ValidString(line) {
				return here.problem("a character that is not UTF-8; save the file as UTF-8")
			}
			if trailer, isSeparator := strings.CutPrefix(line, "---"); isSeparator {
				r.document(source{start, text.String()})
				if !blank.MatchString(trailer) {
					r.fail(here.problem(`only a comment may follow "---"; move the rest to the next line`))
				}
				text.Reset()
				start.Line, takeAt = here.Line+1, maxObjectSize
			} else {
				text.WriteString(line)
				text.WriteByte('\n')
			}
			here.Line++
		}
		if text.Len() > takeAt {
			rest, problem := r.takeItems(source{start, text.String()})
			if problem != nil {
				return problem
			}
			text.Reset()
			text.WriteString(rest.text)
			start, takeAt = rest.Position, min(2*text.Len()+batchSize, maxObjectSize)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return start.tooLarge()
	} else if err != nil {
		return unreadable(r.file, err)
	}
	r.document(source{start, text.String()})
	return nil
}

// takeItems yields the complete items at the start of a large YAML List, and returns the text without them.
// The YAML library would need dozens of times the size of the whole List in memory.
func (r *reader) takeItems(text source) (source, *Problem) {
	dash := startOfItems.FindStringSubmatchIndex(text.text)
	if dash == nil {
		return text, text.tooLarge()
	}
	first, last := dash[2], strings.LastIndex(text.text, "\n"+text.text[dash[2]:dash[3]])+1
	if first == last && len(text.text) > maxObjectSize {
		return text, text.at(first).tooLarge()
	} else if first == last {
		return text, nil
	}
	list, problem := parseYAML(source{text.Position, withoutManagedFields(text.text[:last])})
	if problem != nil {
		return text, problem
	}
	items := list.Get("items")
	if items == nil || items != list.Items[len(list.Items)-1] {
		return text, text.tooLarge()
	}
	for _, item := range items.Items {
		r.item(list, item)
	}
	text.Line += strings.Count(text.text[first:last], "\n")
	return source{text.Position, text.text[:first] + text.text[last:]}, nil
}

// withoutManagedFields empties the lines of the items' managed fields, which would take most of the time to parse.
func withoutManagedFields(list string) string {
	var kept strings.Builder
	dropping := false
	for line := range strings.Lines(list) {
		dropping = line == "    managedFields:\n" || dropping && (strings.HasPrefix(line, "    - ") || strings.HasPrefix(line, "      "))
		if dropping {
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}

func (r *reader) document(text source) {
	if r.stopped || blank.MatchString(text.text) {
		return
	}
	// JSON needs a parser of its own, because the YAML parser refuses some of JSON's escapes.
	isLikeJSON := startOfJSON.MatchString(text.text)
	if isLikeJSON && json.Valid([]byte(text.text)) {
		r.json(strings.NewReader(text.text), text.Line, false)
	} else if root, problem := parseYAML(text); problem == nil {
		r.root(root)
	} else if isLikeJSON { // These are several values, or else JSON's error is the more helpful.
		r.json(strings.NewReader(text.text), text.Line, false)
	} else {
		r.fail(problem)
	}
	r.untyped = nil
}

// json reads a stream of values.
func (r *reader) json(text io.Reader, line int, byItem bool) {
	limited := &io.LimitedReader{R: text}
	parser := strictjson.NewParser(limited, line, maxDepth)
	if byItem {
		parser.OnItem = func(list, item *strictjson.Value) {
			if r.item(list, item); !r.stopped {
				limited.N = maxObjectSize
			}
		}
	}
	for !r.stopped {
		limited.N = maxObjectSize
		root, err := parser.Next()
		if err == nil {
			r.root(root)
			continue
		}
		switch at := (Position{r.file, parser.Line}); {
		case limited.N == 0:
			r.fail(at.tooLarge())
		case !errors.Is(err, io.EOF):
			r.fail(jsonProblem(at, err))
		}
		return
	}
}

func jsonProblem(at Position, err error) *Problem {
	switch syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); {
	case errors.Is(err, strictjson.ErrTooDeep):
		return at.tooDeep()
	case errors.Is(err, io.ErrUnexpectedEOF):
		return at.problem("not valid JSON: unexpected end of JSON input; check that the file is complete, and its quotes and brackets")
	case !isSyntax:
		return unreadable(at.File, err)
	case syntax.JSONPointer == "" && strings.Contains(syntax.Err.Error(), "'=' at start of value"): // As in "==== START logs".
		return at.problem(`has the container logs of "kubectl cluster-info dump"; run that command with --output-directory, and give the folder`)
	default:
		return at.problem("not valid JSON: %v; check the commas, quotes and brackets up to here", syntax.Err)
	}
}

// item yields an item of a large list, of which only the start has been read.
func (r *reader) item(list, v *strictjson.Value) {
	if r.newObject(v, list).Kind == "" {
		r.untyped = append(r.untyped, v)
	} else {
		r.object(v, list)
	}
}

// root yields a whole document, or what is left of a large list.
func (r *reader) root(v *strictjson.Value) {
	if items := v.Get("items"); items != nil {
		items.Items, r.untyped = append(r.untyped, items.Items...), nil
	}
	if v.Kind != strictjson.Scalar || v.Scalar != nil {
		r.object(v, nil)
	}
}

func (p Position) tooLarge() *Problem {
	return p.problem("this object is larger than the limit of %d MiB; only a List, as kubectl prints it, may be larger", maxObjectSize>>20)
}

func (p Position) tooDeep() *Problem {
	return p.problem("this object nests more than the limit of %d levels deep, as none in Kubernetes does; check what wrote it", maxDepth)
}
