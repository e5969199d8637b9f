// Package strictjson decodes what users wrote into Go types: the objects in their files, and plugin arguments.
// It reports every fault with its field path and how to fix it. Kubernetes' decoders stop at the first value
// of the wrong type, and do not say which item of a list it is.
package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Both are far above what any plugin takes.
const (
	maxArgsBytes = 64 << 10
	maxArgsDepth = 32
)

// Decode fills the struct or map that into points to with a plugin's arguments, and returns the faults in them.
func Decode(raw []byte, into any, at *field.Path) field.ErrorList {
	if len(raw) > maxArgsBytes {
		return field.ErrorList{field.Forbidden(at, fmt.Sprintf("the arguments take %d bytes; shorten them to %d", len(raw), maxArgsBytes))}
	}
	args, err := NewParser(bytes.NewReader(raw), 1, maxArgsDepth).Next()
	if errors.Is(err, ErrTooDeep) {
		return field.ErrorList{field.Forbidden(at, fmt.Sprintf("the arguments nest more than %d levels deep, as no plugin's do; check their indentation", maxArgsDepth))}
	} else if err != nil || !json.Valid(raw) {
		return field.ErrorList{field.Invalid(at, field.OmitValueType{}, "the arguments are not JSON")}
	}
	d := Decoder{dottedKeys: true}
	var errs field.ErrorList
	for _, fault := range d.Decode(args, into, at) {
		errs = append(errs, fault.Error)
	}
	return errs
}

// Merge returns the errors of Decode, and then those validation errors that do not follow from them.
// A value that could not be decoded looks absent, and must not also be reported as missing.
func Merge(undecoded, invalid field.ErrorList) field.ErrorList {
	return append(undecoded, slices.DeleteFunc(invalid, func(later *field.Error) bool {
		return slices.ContainsFunc(undecoded, func(cause *field.Error) bool {
			return IsWithin(later.Field, cause.Field) || IsWithin(cause.Field, later.Field)
		})
	})...)
}

// IsWithin reports whether the field at path is outer, or is inside it.
func IsWithin(path, outer string) bool {
	rest, found := strings.CutPrefix(path, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
