package strictjson

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

var (
	// isOpaque reports whether a type has a JSON form of its own, as quantities and bytes do.
	isOpaque = perType(func(t reflect.Type) bool {
		return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) || t == reflect.TypeFor[[]byte]()
	})
	// fieldsOf returns a struct's fields by their names in JSON.
	fieldsOf = perType(jsonFields)
	// suggestible returns the sorted names of a struct's fields, except those that are tagged `suggest:"never"`.
	suggestible = perType(func(t reflect.Type) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(fieldsOf(t))), func(name string) bool { return fieldsOf(t)[name].Tag.Get("suggest") == "never" })
	})
	homesIn = perType(nearestHomes)
)

// perType caches the results of compute, which must not be changed.
func perType[T any](compute func(reflect.Type) T) func(reflect.Type) T {
	var results sync.Map
	return func(t reflect.Type) T {
		result, ok := results.Load(t)
		if !ok {
			result, _ = results.LoadOrStore(t, compute(t))
		}
		return result.(T)
	}
}

func jsonFields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			for name, promoted := range jsonFields(f.Type) {
				if _, hidden := fields[name]; !hidden {
					promoted.Index = slices.Concat(f.Index, promoted.Index)
					fields[name] = promoted
				}
			}
		case name != "-" && f.IsExported():
			fields[cmp.Or(name, f.Name)] = f
		}
	}
	return fields
}

// nearestHomes returns, by a field's name, the path of the nearest struct inside t that has it.
func nearestHomes(t reflect.Type) map[string]string {
	const maxDepth = 4
	homes, paths := map[string]string{}, map[reflect.Type]string{}
	for queue := []reflect.Type{t}; len(queue) > 0; queue = queue[1:] {
		fields, path := fieldsOf(queue[0]), paths[queue[0]]
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			homes[name] = cmp.Or(homes[name], strings.TrimPrefix(path, "."))
			if inner := structIn(fields[name].Type); inner != nil && paths[inner] == "" && strings.Count(path, ".") < maxDepth {
				paths[inner], queue = path+"."+name, append(queue, inner)
			}
		}
	}
	return homes
}

// structIn returns the struct that a field of type t is or lists, or nil.
func structIn(t reflect.Type) reflect.Type {
	switch {
	case t == nil || isOpaque(t):
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice:
		return structIn(t.Elem())
	case t.Kind() == reflect.Struct:
		return t
	}
	return nil
}

func hasField(t reflect.Type, key string) bool {
	return t != nil && fieldsOf(t)[key].Type != nil
}
