package render

import (
	"encoding/json"
	"errors"
	"strings"
	"text/template"
)

// Template returns a template with the functions that every generator has.
func Template(name string) *template.Template {
	return template.New(name).Funcs(template.FuncMap{
		"fail":   func(message string) (string, error) { return "", errors.New(message) },
		"fields": strings.Fields,
		"json": func(value any) (string, error) {
			encoded, err := json.Marshal(value)
			return string(encoded), err
		},
	})
}
