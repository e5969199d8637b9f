package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Position is a place in the input.
type Position struct {
	File string
	// Line counts from 1. It is 0 for the file as a whole.
	Line int
}

// String returns "file:line", which editors and CI systems turn into links.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (p Position) problem(format string, args ...any) *Problem {
	return &Problem{Position: p, Message: fmt.Sprintf(format, args...)}
}

// Problem is something to say about a place in the input. Any of its parts can
// hold the user's text, control characters included.
type Problem struct { //nolint:errname // It also carries notes and warnings.
	Position
	// Field is a path such as spec.plugins.score.enabled[0].name, or empty.
	Field string
	// Message gives the cause and how to fix it.
	Message string
}

func (p *Problem) Error() string {
	parts := []string{p.String(), p.Field, p.Message}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// Problems are the problems of one object.
type Problems []*Problem

// Err returns p as an error with a line for each problem, or nil if there is none.
func (p Problems) Err() error {
	errs := make([]error, len(p))
	for i, problem := range p {
		errs[i] = problem
	}
	return errors.Join(errs...)
}

// Sort puts p in the order of the file.
func (p Problems) Sort() {
	slices.SortStableFunc(p, func(a, b *Problem) int { return cmp.Compare(a.Line, b.Line) })
}

// Split undoes errors.Join, at any depth. An error that wraps others in words of its own stays whole, and has no position.
func Split(err error) (all Problems) {
	if err == nil {
		return nil
	}
	if problem, ok := errors.AsType[*Problem](err); ok && problem.Error() == err.Error() {
		return Problems{problem}
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return Problems{{Message: err.Error()}}
	}
	for _, one := range joined.Unwrap() {
		all = append(all, Split(one)...)
	}
	return all
}
