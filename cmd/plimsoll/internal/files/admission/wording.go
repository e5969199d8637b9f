package admission

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/internal/strictjson"
	"plimsoll.dev/plimsoll/internal/suggest"
)

// Problem returns err as a problem with o's field at path. It leaves out the
// words of the error's type where the rest says it all.
func Problem(o *manifest.Object, path string, err *field.Error) *manifest.Problem {
	message := err.ErrorBody()
	switch {
	case err.Type == field.ErrorTypeRequired && strings.HasPrefix(err.Detail, "required "):
		message = err.Detail
	case err.Type == field.ErrorTypeRequired:
		message = "required; " + cmp.Or(err.Detail, "add it")
	case err.Type == field.ErrorTypeTooLong:
		message = err.Detail + "; shorten it"
	case (err.Type == field.ErrorTypeInvalid || err.Type == field.ErrorTypeNotSupported) && fmt.Sprint(err.BadValue) == "":
		message = "missing or empty: " + err.Detail
	case err.Type == field.ErrorTypeForbidden, err.Type == field.ErrorTypeInvalid, err.Type == field.ErrorTypeTypeInvalid:
		message = strings.TrimPrefix(message, err.Type.String()+": ")
	}
	return o.Problem(path, message)
}

// tidy rewords a schema error for someone who has the file and line in front of them.
func tidy(err *field.Error) {
	if hasNoField(err) {
		// The rules at the root are about the name.
		err.Field = "metadata.name"
	}
	if _, rest, found := strings.Cut(err.Detail, " in body "); found {
		err.Detail = rest
	}
	if err.Type == field.ErrorTypeTypeInvalid && err.BadValue == "number" {
		// Any other fraction has failed to decode, so this one is a quantity.
		err.BadValue, err.Detail = field.OmitValueType{}, `a decimal quantity must be a string; put it in quotes, as in "1.5"`
	}
	if reflect.ValueOf(err.BadValue).Kind() == reflect.Map || err.BadValue == "object" {
		err.BadValue = field.OmitValueType{}
	}
}

// follows reports whether err may be a mere consequence of leaving out the field at path, which could not be read.
func follows(err *field.Error, path string) bool {
	if strictjson.IsWithin(err.Field, path) {
		return true
	}
	// A field that seems absent may be the one that was misspelt or misplaced.
	value := reflect.ValueOf(err.BadValue)
	isAbsent := err.Type == field.ErrorTypeRequired || value.IsValid() && value.IsZero() && value.Kind() != reflect.Struct
	around := path[:max(0, strings.LastIndexAny(path, ".["))]
	_, isNamed := suggest.Closest(strings.TrimPrefix(path[len(around):], "."), strings.Split(err.Field, "."))
	return isAbsent && isNamed && (around == "" || strictjson.IsWithin(err.Field, around))
}
