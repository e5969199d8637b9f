package strictjson

import "k8s.io/apimachinery/pkg/util/validation/field"

// step leads to one item: by its index in a list, and otherwise by its key.
type step struct {
	index     int
	key       string
	kind      Kind
	bracketed bool
}

func (d *Decoder) enter(s step) { d.steps = append(d.steps, s) }
func (d *Decoder) leave()       { d.steps = d.steps[:len(d.steps)-1] }

func (d *Decoder) path() *field.Path {
	at := d.root
	for _, s := range d.steps {
		switch {
		case s.kind == List:
			at = at.Index(s.index)
		case s.bracketed:
			at = at.Key(s.key)
		default:
			at = at.Child(s.key)
		}
	}
	return at
}
