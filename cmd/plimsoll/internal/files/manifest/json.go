package manifest

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"plimsoll.dev/plimsoll/internal/strictjson"
)

var (
	startOfJSON = regexp.MustCompile(`^\s*\{\s*"`)
	// startOfLogs is what "kubectl cluster-info dump" prints between its lists.
	startOfLogs = regexp.MustCompile(`^\s*==== START logs for `)
)

// parseJSON is needed although JSON is YAML, because the YAML parser refuses some of JSON's escapes.
func parseJSON(text source) (*strictjson.Value, *Problem) {
	root, err := strictjson.Parse(text.text, text.Line, maxDepth)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, text.at(max(0, int(syntax.Offset)-1)).problem("not valid JSON: %v; check the commas, quotes and brackets up to here", syntax)
	} else if err != nil {
		return nil, text.problem(tooDeep, maxDepth)
	}
	return root, nil
}

// scanJSON visits the brackets and commas of the first value in text, and returns the value's length.
// A bracket has the depth of its contents. The library would hold all of a value in memory to find its end.
func scanJSON(text string, visit func(offset, depth int)) int {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == ',':
			visit(i, depth)
		case c == '{', c == '[':
			depth++
			visit(i, depth)
		case c == '}', c == ']':
			visit(i, depth)
			if depth--; depth <= 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

func jsonLength(text string) int { return scanJSON(text, func(int, int) {}) }

func jsonItemOffsets(list source) (offsets []int) {
	inItems := false
	scanJSON(list.text, func(i, depth int) {
		switch {
		case depth != 2 || len(offsets) > maxObjects+1:
		case inItems:
			offsets, inItems = append(offsets, i), list.text[i] == ','
		case offsets == nil && list.text[i] == '[' && strings.HasSuffix(strings.TrimRight(list.text[:i], ": \t\n"), `"items"`):
			offsets, inItems = []int{i + 1}, true
		}
	})
	if inItems { // The file was cut short.
		offsets = append(offsets, len(list.text))
	}
	return offsets
}
