package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/internal/strictjson"
)

// Object is one Kubernetes object in the input.
type Object struct {
	// APIVersion and Kind are empty only if the object comes with an error.
	APIVersion, Kind string
	// Namespace and Name are empty if metadata does not give them.
	Namespace, Name string
	// Value is the object as it is written.
	Value *strictjson.Value

	file string
	// onlyLine, unless it is 0, is the line of a quoted string that holds the whole object.
	onlyLine int
}

// Nested returns v, a value in the same file as o, as an object of its own.
func (o *Object) Nested(v *strictjson.Value) *Object {
	metadata := v.Get("metadata")
	return &Object{
		APIVersion: v.Get("apiVersion").Text(), Kind: v.Get("kind").Text(),
		Namespace: metadata.Get("namespace").Text(), Name: metadata.Get("name").Text(),
		Value: v, file: o.file, onlyLine: o.onlyLine,
	}
}

// Position returns where a field such as spec.extenders[0].weight is written or,
// if it is not, the nearest field around it. The empty path is the object itself.
func (o *Object) Position(path string) Position {
	return o.Problem(path, "").Position
}

// Problem returns message as a problem with the field at path.
func (o *Object) Problem(path, message string) *Problem {
	return o.problemAt(o.Value.Find(path), path, message)
}

func (o *Object) problemAt(v *strictjson.Value, path, message string) *Problem {
	return &Problem{Position: Position{File: o.file, Line: cmp.Or(o.onlyLine, v.Line)}, Field: path, Message: message}
}

// Decode stores the object in into, a pointer. It suits what a cluster of any
// version printed and someone may have edited: it ignores fields that into
// does not have, unless they are in the wrong case or place.
func (o *Object) Decode(into any) error {
	problems, _ := o.decode(&strictjson.Decoder{Lenient: true}, into)
	return problems.Err()
}

// DecodeStrict stores the object in into, a pointer, and returns every unknown
// field, mistyped value and ambiguity. It suits what people wrote. The rest of
// the object is stored all the same, so that checking can go on.
func (o *Object) DecodeStrict(into any) Problems {
	_, problems := o.Conform(into)
	return problems
}

// Conform is DecodeStrict that also returns what it stored, as JSON. That still
// tells an absent field from an empty one.
func (o *Object) Conform(into any) ([]byte, Problems) {
	problems, faulty := o.decode(&strictjson.Decoder{}, into)
	return o.Value.JSON(faulty), problems
}

func (o *Object) decode(d *strictjson.Decoder, into any) (problems Problems, faulty sets.Set[*strictjson.Value]) {
	faulty = sets.New[*strictjson.Value]()
	for _, fault := range d.Decode(o.Value, into, nil) {
		if fault.Value == o.Value {
			fault.Field = ""
		}
		problems = append(problems, o.problemAt(fault.Value, fault.Field, fault.Detail))
		faulty.Insert(fault.Value)
	}
	problems.Sort()
	return problems, faulty
}

// Embedded parses text, the value of the field at path, as a file of its own.
// Positions stay those of the outer file.
func (o *Object) Embedded(path, text string) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		r, v := &reader{yield: yield, file: o.file}, o.Value.Find(path)
		if v.BlockLine > 0 && o.onlyLine == 0 {
			r.read(strings.NewReader(text), v.BlockLine)
			return
		}
		// Any other string has no lines in the file. kubectl prints one for a value with a tab, CRLF or a trailing space.
		r.yield = func(inner *Object, err error) bool {
			if inner != nil {
				inner.onlyLine = o.Position(path).Line
			}
			if problem, ok := errors.AsType[*Problem](err); ok {
				err = o.problemAt(v, path, fmt.Sprintf("line %d of this value: %v", problem.Line, &Problem{Field: problem.Field, Message: problem.Message}))
			}
			return yield(inner, err)
		}
		r.read(strings.NewReader(text), 1)
	}
}
