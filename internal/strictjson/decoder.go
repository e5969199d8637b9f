package strictjson

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"plimsoll.dev/plimsoll/internal/quantity"
)

const (
	// maxFaultBytes bounds the paths of faults, each of which may repeat a very long key.
	maxFaultBytes = 32 << 20
	// maxEntries bounds the memory of one object. An entry as short as {} can decode to half a kilobyte.
	maxEntries = 100_000
)

// Fault is a value that is wrong. No message repeats the text of a value, since it may be a secret.
type Fault struct {
	*field.Error
	Value *Value
}

// Decoder decodes one Value. Field names are case-sensitive.
type Decoder struct {
	// Lenient suits what a cluster printed. It ignores fields that another version of Kubernetes may have.
	Lenient bool

	// dottedKeys writes a map's key as .key in paths, not as [key].
	dottedKeys bool
	faults     []Fault
	faultBytes int
	entries    int
	// around holds the structs that enclose the current value, outermost first.
	around []scope
	// steps lead from root to the current value. Only a fault needs them as a path.
	root  *field.Path
	steps []step
}

// Decode stores all of v that fits in what into points to, and returns the faults in the rest.
func (d *Decoder) Decode(v *Value, into any, at *field.Path) []Fault {
	d.root = at
	d.checkAsWritten(v)
	d.decode(v, reflect.ValueOf(into).Elem())
	return d.faults
}

func (d *Decoder) fault(kind field.ErrorType, v *Value, message string) {
	if d.faultBytes < maxFaultBytes {
		err := &field.Error{Type: kind, Field: d.path().String(), BadValue: field.OmitValueType{}, Detail: message}
		d.faults, d.faultBytes = append(d.faults, Fault{err, v}), d.faultBytes+len(err.Field)+len(message)
	}
}

// checkAsWritten finds the faults that do not depend on a type.
func (d *Decoder) checkAsWritten(v *Value) {
	switch {
	case v.Duplicate:
		d.fault(field.ErrorTypeForbidden, v, `duplicate key; keep one, or check the indentation and for a missing "- "`)
	case v.Octal && !d.Lenient && !strings.HasSuffix(strings.ToLower(v.Key), "mode"): // File modes are meant that way.
		d.fault(field.ErrorTypeForbidden, v, fmt.Sprintf("a leading zero makes this number octal, that is %v; remove the zero, or put text in quotes", v.Scalar))
	}
	for i, item := range v.Items {
		d.enter(step{index: i, key: item.Key, kind: v.Kind})
		d.checkAsWritten(item)
		d.leave()
	}
}

// decode reports whether it has set target.
func (d *Decoder) decode(v *Value, target reflect.Value) bool {
	switch t := target.Type(); {
	case t.Kind() == reflect.Pointer && !isNull(v):
		pointer := reflect.New(t.Elem())
		if !d.decode(v, pointer.Elem()) {
			return false
		}
		target.Set(pointer)
	case v.Kind == Scalar || isOpaque(t) || t.Kind() == reflect.Interface:
		return d.decodeWhole(v, target)
	case v.Kind == Map && t.Kind() == reflect.Struct:
		d.decodeStruct(v, target)
	case v.Kind == Map && t.Kind() == reflect.Map:
		d.decodeMap(v, target)
	case v.Kind == List && t.Kind() == reflect.Slice:
		if d.entries+len(v.Items) > maxEntries {
			d.fault(field.ErrorTypeForbidden, v, fmt.Sprintf("the object's lists have more than the limit of %d entries; shorten them", maxEntries))
			return false
		}
		d.entries += len(v.Items)
		target.Set(reflect.MakeSlice(t, len(v.Items), len(v.Items)))
		for i, item := range v.Items {
			d.enter(step{index: i, kind: List})
			d.decode(item, target.Index(i))
			d.leave()
		}
	default:
		d.fault(field.ErrorTypeTypeInvalid, v, mismatch(v, t))
		return false
	}
	return true
}

func (d *Decoder) decodeStruct(v *Value, target reflect.Value) {
	fields := fieldsOf(target.Type())
	d.around = append(d.around, scope{target.Type(), v})
	for _, item := range v.Items {
		if f, known := fields[item.Key]; known {
			d.enter(step{key: item.Key})
			d.decode(item, target.FieldByIndex(f.Index))
			d.leave()
		} else if !d.Lenient || d.isMistake(item.Key) {
			d.unknownField(item)
		}
	}
	d.around = d.around[:len(d.around)-1]
}

func (d *Decoder) decodeMap(v *Value, target reflect.Value) {
	t := target.Type()
	target.Set(reflect.MakeMapWithSize(t, len(v.Items)))
	for _, item := range v.Items {
		d.enter(step{key: item.Key, bracketed: !d.dottedKeys})
		if !quantity.UsableName(item.Key) {
			d.fault(field.ErrorTypeTypeInvalid, item, "not a page size; write it like hugepages-2Mi")
		} else if value := reflect.New(t.Elem()).Elem(); d.decode(item, value) {
			target.SetMapIndex(reflect.ValueOf(item.Key).Convert(t.Key()), value)
		}
		d.leave()
	}
}

// decodeWhole leaves a scalar, or a type with a JSON form of its own, to the library.
func (d *Decoder) decodeWhole(v *Value, target reflect.Value) bool {
	t := target.Type()
	if text, isText := v.Scalar.(string); isText && t.Kind() == reflect.String && !isOpaque(t) {
		if v.Key == "expression" && !quantity.UsableExpression(text) {
			d.fault(field.ErrorTypeTypeInvalid, v, "a quantity in this expression is too long or has a huge exponent; write it like 500m or 256Mi")
			return false
		}
		target.SetString(text)
		return true
	}
	raw := v.JSON(nil)
	isUnusable := t == reflect.TypeFor[resource.Quantity]() && !isNull(v) && !quantity.Usable(strings.Trim(string(raw), `"`))
	if isUnusable || kjson.UnmarshalCaseSensitivePreserveInts(raw, target.Addr().Interface()) != nil {
		d.fault(field.ErrorTypeTypeInvalid, v, mismatch(v, t))
		return false
	}
	return true
}

func isNull(v *Value) bool { return v.Kind == Scalar && v.Scalar == nil }

var (
	percentage = regexp.MustCompile(`^ *(\d{1,3}) *% *$`)

	opaqueMismatches = map[reflect.Type]string{
		reflect.TypeFor[resource.Quantity]():  `not a quantity; write an amount, such as 500m, "1.5" or 256Mi`,
		reflect.TypeFor[metav1.Duration]():    "not a duration; write it with its unit, such as 30s or 3m",
		reflect.TypeFor[metav1.Time]():        "not a time; write it like 2026-01-31T12:00:00Z",
		reflect.TypeFor[intstr.IntOrString](): "must be a whole number or text",
		reflect.TypeFor[[]byte]():             "not base64; encode the value, with no spaces in it",
	}
)

// mismatch says why v is not a t, and what to write.
func mismatch(v *Value, t reflect.Type) string {
	zero, got := reflect.Zero(t), describe(v)
	isNumeric := zero.CanInt() || zero.CanUint() || zero.CanFloat()
	switch digits := percentage.FindStringSubmatch(v.Text()); {
	case opaqueMismatches[t] != "":
		return opaqueMismatches[t]
	case isOpaque(t):
		return "not a valid " + t.Name() + "; correct or remove it"
	case isNumeric && digits != nil:
		return "must be a number; write " + digits[1] + ", without the percent sign"
	case isNumeric && got == "a number":
		return fmt.Sprintf("must be a whole number that fits %d bits; round it, or use a smaller one", t.Bits())
	case isNumeric:
		return "must be a number, not " + got + "; write digits only, without quotes or a unit"
	case t.Kind() == reflect.Bool:
		return "must be true or false, not " + got + "; write one of them, without quotes"
	case t.Kind() == reflect.String && got == "a boolean":
		return "must be text, but YAML reads y, n, yes, no, on, off, true and false as booleans; put it in quotes"
	case t.Kind() == reflect.String:
		return "must not be " + got + "; write text, in quotes"
	case t.Kind() == reflect.Slice:
		return "must be a list, not " + got + `; start each entry with "- "`
	}
	return "must not be " + got + `; write a map, with each entry as "key: value"`
}

func describe(v *Value) string {
	switch v.Scalar.(type) {
	case nil:
		return [...]string{Scalar: "null", List: "a list", Map: "a map"}[v.Kind]
	case string:
		return "text"
	case bool:
		return "a boolean"
	}
	return "a number"
}
