package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"plimsoll.dev/plimsoll/internal/quantity"
)

var errUnusableQuantity = errors.New("the response has a usage that is not a quantity like 500m or 2Gi; check what serves this API")

// usageFields has, by resource, the numbers of the protobuf fields that lead to the text of a quantity:
// the envelope's content, items, for pods their containers, usage, a map entry's value, and its string.
var usageFields = map[string][]protowire.Number{
	"nodes": {2, 2, 4, 2, 1},
	"pods":  {2, 2, 4, 2, 2, 1},
}

// checkQuantities screens a reply of metrics.k8s.io. Decoding a quantity such as 1e-999999999 would stop the polls for good.
func checkQuantities(reply []byte, resource string) error {
	if envelope, isProtobuf := bytes.CutPrefix(reply, []byte("k8s\x00")); isProtobuf {
		return checkProtobuf(envelope, usageFields[resource])
	}
	type usage struct{ Usage map[string]checkedQuantity }
	var list struct {
		Items []struct {
			usage
			Containers []usage
		}
	}
	return json.Unmarshal(reply, &list)
}

type checkedQuantity struct{}

func (*checkedQuantity) UnmarshalJSON(raw []byte) error {
	if string(raw) == "null" {
		return nil
	}
	return checkQuantity(strings.Trim(string(raw), `"`))
}

func checkProtobuf(message []byte, path []protowire.Number) error {
	if len(path) == 0 {
		return checkQuantity(string(message))
	}
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return protowire.ParseError(length)
		}
		if number == path[0] && kind == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(message)
			content, _ := protowire.ConsumeBytes(message[tagLength:])
			if err := checkProtobuf(content, path[1:]); err != nil {
				return err
			}
		}
		message = message[length:]
	}
	return nil
}

func checkQuantity(text string) error {
	if !quantity.Usable(text) {
		return errUnusableQuantity
	}
	return nil
}
