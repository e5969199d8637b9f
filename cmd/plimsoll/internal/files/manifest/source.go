package manifest

import (
	"iter"
	"strings"
)

// byteOrderMark may start any YAML document, as it does in files that were joined with cat.
const byteOrderMark = "\ufeff"

// source is a stretch of a file's text, and the position at which it starts.
type source struct {
	Position
	text string
}

// at returns the position of a byte of the text.
func (s source) at(offset int) Position {
	return Position{File: s.File, Line: s.Line + strings.Count(s.text[:offset], "\n")}
}

// split cuts s at each of the offsets, which ascend.
func (s source) split(offsets ...int) []source {
	parts, start := make([]source, 0, len(offsets)+1), 0
	for _, offset := range offsets {
		parts = append(parts, source{s.Position, s.text[:offset-start]})
		s, start = source{s.at(offset - start), s.text[offset-start:]}, offset
	}
	return append(parts, s)
}

// lines returns each line, with its line feed, and its offset.
func (s source) lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		offset := 0
		for line := range strings.Lines(s.text) {
			if !yield(offset, line) {
				return
			}
			offset += len(line)
		}
	}
}

// documents splits a file where kubectl does: at every line that starts with "---". It refuses the same lines, too.
func (s source) documents() iter.Seq2[source, *Problem] {
	// YAML has three kinds of line break. From here on there is one.
	for _, lineBreak := range []string{"\r\n", "\r", "\n" + byteOrderMark} {
		s.text = strings.ReplaceAll(s.text, lineBreak, "\n")
	}
	s.text = strings.TrimLeft(s.text, byteOrderMark)
	return func(yield func(source, *Problem) bool) {
		rest, start := s, 0
		for offset, line := range s.lines() {
			if trailer, isSeparator := strings.CutPrefix(line, "---"); isSeparator {
				parts := rest.split(offset-start, offset-start+len(line))
				if !yield(parts[0], nil) ||
					!isBlank(trailer) && !yield(source{}, parts[1].problem(`only a comment may follow "---"; move the rest to the next line`)) {
					return
				}
				rest, start = parts[2], offset+len(line)
			}
		}
		yield(rest, nil)
	}
}

// isEmpty reports whether s has nothing but space, comments and YAML's end marker.
func (s source) isEmpty() bool {
	for line := range strings.Lines(s.text) {
		if !isBlank(strings.TrimPrefix(line, "...")) {
			return false
		}
	}
	return true
}

func isBlank(line string) bool {
	content := strings.TrimLeft(line, " \t\n")
	return content == "" || content[0] == '#'
}
