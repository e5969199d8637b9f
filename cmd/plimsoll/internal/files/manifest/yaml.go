package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"plimsoll.dev/plimsoll/internal/strictjson"
)

func parseYAML(text source) (*strictjson.Value, *Problem) {
	document, err := yamlDocument(text.text)
	if err != nil {
		return nil, syntaxProblem(text, err)
	}
	return (&converter{start: text.Position}).convert(document, 0, nil)
}

func yamlDocument(text string) (*yaml.Node, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return &document, nil
	} else if err != nil {
		return nil, err
	}
	// kubectl stops where the first document ends, and silently drops the rest.
	if err := decoder.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		return nil, errOutside
	}
	return document.Content[0], nil
}

var (
	errOutside  = errors.New("this line is not part of the object above; indent it like the object's first line")
	errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	// noBreakSpace matches a line that has one outside a comment.
	noBreakSpace = regexp.MustCompile(`(?m)^[^#\n]*\x{a0}`)
)

// syntaxProblem places err on the first line that causes it. The parser names only the start of the enclosing block, or no line.
func syntaxProblem(text source, err error) *Problem {
	var ends []int
	end := 0
	for line := range strings.Lines(text.text) {
		if end += len(line); strings.Trim(line, " \t\n") != "" {
			ends = append(ends, end)
		}
	}
	first := sort.Search(len(ends)-1, func(i int) bool {
		_, errSoFar := yamlDocument(text.text[:ends[i]])
		return errSoFar != nil && errSoFar.Error() == err.Error()
	})
	upToError := text.text[:ends[first]]
	at, cause := text.at(len(upToError)-1), errorPrefix.ReplaceAllString(err.Error(), "")
	noBreakSpaces := noBreakSpace.FindAllStringIndex(upToError, -1)
	switch dots := strings.Index(upToError, "\n..."); {
	case errors.Is(err, errOutside) && dots >= 0:
		return text.at(dots + 1).problem(`"..." ends a YAML document, so the rest would be ignored; remove the dots, or write "---" if another object follows`)
	case errors.Is(err, errOutside):
		return at.problem("%s", cause)
	case strings.HasPrefix(cause, "unknown anchor"): // The name may be a secret that starts with "*".
		return at.problem(`an alias without an anchor earlier in this document, or in this item of a very large List; ` +
			`add the anchor, or put text that starts with "*" in quotes`)
	case len(noBreakSpaces) > 0: // It cannot be seen, so the parser's error is not enough.
		return at.problem("not valid YAML: %s; check the indentation and the punctuation, and replace the no-break space on line %d with a plain one",
			cause, text.at(noBreakSpaces[len(noBreakSpaces)-1][0]).Line)
	case strings.HasPrefix(cause, "control characters"):
		return at.problem("not valid YAML: %s; remove them, or save the file as UTF-8", cause)
	}
	return at.problem("not valid YAML: %s; check the indentation, which takes only spaces, and the punctuation here and on the line above", cause)
}

// converter gives YAML the meaning that it has for kubectl.
type converter struct {
	start Position
	// aliased is roughly the bytes of text that aliases have added.
	aliased int
}

// convert takes the outermost alias that led to node, if any did.
func (c *converter) convert(node *yaml.Node, depth int, alias *yaml.Node) (*strictjson.Value, *Problem) {
	v := &strictjson.Value{Line: c.at(node).Line}
	if node.Kind == yaml.AliasNode {
		alias, node = cmp.Or(alias, node), node.Alias
	}
	if alias != nil {
		if c.aliased += 16 + len(node.Value); c.aliased > maxObjectSize || depth > maxDepth {
			return nil, c.at(alias).problem("the aliases up to *%s expand to more than the limit of %d MiB or %d levels; "+
				"write out the values that are needed", alias.Value, maxObjectSize>>20, maxDepth)
		}
	}
	switch {
	case depth > maxDepth:
		return nil, c.start.tooDeep()
	case node.Kind == yaml.SequenceNode:
		v.Kind = strictjson.List
	case node.Kind == yaml.MappingNode:
		v.Kind = strictjson.Map
	default:
		return v, c.scalar(node, v)
	}
	v.Items = make([]*strictjson.Value, 0, len(node.Content))
	for _, child := range node.Content {
		item, problem := c.convert(child, depth+1, alias)
		if problem != nil {
			return nil, problem
		}
		v.Items = append(v.Items, item)
	}
	if v.Kind == strictjson.Map {
		return v, c.pair(node, v)
	}
	return v, nil
}

// pair turns the items of v, which are keys and values in turn, into the entries of a map.
func (c *converter) pair(node *yaml.Node, v *strictjson.Value) *Problem {
	entries := make([]*strictjson.Value, 0, len(v.Items)/2)
	for i := 0; i < len(v.Items); i += 2 {
		key, value := v.Items[i], v.Items[i+1]
		if key.Scalar == nil {
			return c.at(node.Content[i]).problem("a key must be a name; if this is a template, render it first, as with helm template")
		}
		if node.Content[i].Tag != "!!merge" {
			value.Key, value.Line = fmt.Sprint(key.Scalar), key.Line
			entries = append(entries, value)
			continue
		}
		maps := []*strictjson.Value{value}
		if value.Kind == strictjson.List {
			maps = value.Items
		}
		for _, merged := range slices.Backward(maps) {
			if merged.Kind != strictjson.Map {
				return c.at(node.Content[i]).problem(`only a map can be merged; give "<<" a map or a list of maps`)
			}
			for _, entry := range merged.Items {
				entry.Merged, entries = true, append(entries, entry)
			}
		}
	}
	v.Items = entries
	v.Deduplicate()
	return nil
}

var (
	// oldBooleans are those of YAML 1.1, which kubectl reads. The parser reads YAML 1.2.
	oldBooleans = map[string]bool{
		"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
		"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
	}
	leadingZero = regexp.MustCompile(`^[-+]?0+[1-7][0-7]+$`)
)

func (c *converter) scalar(node *yaml.Node, v *strictjson.Value) *Problem {
	if node.Style&yaml.LiteralStyle != 0 {
		v.BlockLine = c.at(node).Line + 1
	}
	switch boolean, isOldBoolean := oldBooleans[node.Value]; {
	case isOldBoolean && (node.Style == 0 || node.Tag == "!!bool"):
		v.Scalar = boolean
	case node.Tag == "!!str", node.Tag == "!!timestamp":
		v.Scalar = node.Value
	case node.Decode(&v.Scalar) != nil:
		return c.at(node).problem("a value does not fit its !! tag; remove the tag")
	}
	if number, ok := v.Scalar.(float64); ok && (math.IsInf(number, 0) || math.IsNaN(number)) {
		return c.at(node).problem("%s is not a number that Kubernetes can store; write a finite one, or put text in quotes", node.Value)
	}
	v.Octal = node.Tag == "!!int" && leadingZero.MatchString(node.Value)
	return nil
}

func (c *converter) at(node *yaml.Node) Position {
	return Position{File: c.start.File, Line: c.start.Line + node.Line - 1}
}
