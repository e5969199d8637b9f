package load

import (
	"bytes"
	"encoding/json"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"

	"plimsoll.dev/plimsoll/internal/quantity"
)

var errUnusableQuantity = errors.New("the response has a usage that is not a quantity like 500m or 2Gi; check what serves this API")

// itemsField has the numbers of the protobuf fields that lead to an item: the envelope's content, and the list's items.
var itemsField = []protowire.Number{2, 2}

// usageFields has, by resource, those that lead on to the text of a quantity:
// for pods their containers, then usage, a map entry's value, and its string.
var usageFields = map[string][]protowire.Number{
	"nodes": {4, 2, 1},
	"pods":  {4, 2, 2, 1},
}

// message is an item of metrics.k8s.io.
type message[T any] interface {
	*T
	Unmarshal(protobuf []byte) error
}

// decodeItems decodes protobuf one item at a time, because the whole list takes many times the size of the reply.
// It screens each quantity first. Decoding one such as 1e-999999999 would stop the polls for good.
func decodeItems[T any, P message[T]](reply []byte, resource string, use func(P)) error {
	if envelope, isProtobuf := bytes.CutPrefix(reply, []byte("k8s\x00")); isProtobuf {
		return eachField(envelope, itemsField, func(encoded []byte) error {
			if err := eachField(encoded, usageFields[resource], checkQuantity); err != nil {
				return err
			}
			item := P(new(T))
			err := item.Unmarshal(encoded)
			use(item)
			return err
		})
	}
	type usage struct{ Usage map[string]checkedQuantity }
	var screened struct {
		Items []struct {
			usage
			Containers []usage
		}
	}
	if err := json.Unmarshal(reply, &screened); err != nil {
		return err
	}
	var list struct{ Items []T }
	err := json.Unmarshal(reply, &list)
	for i := range list.Items {
		use(&list.Items[i])
	}
	return err
}

type checkedQuantity struct{}

func (*checkedQuantity) UnmarshalJSON(raw []byte) error {
	if string(raw) == "null" {
		return nil
	}
	return checkQuantity(bytes.Trim(raw, `"`))
}

// eachField calls use with the content of each field at path.
func eachField(message []byte, path []protowire.Number, use func([]byte) error) error {
	if len(path) == 0 {
		return use(message)
	}
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return protowire.ParseError(length)
		}
		if number == path[0] && kind == protowire.BytesType {
			_, _, tagLength := protowire.ConsumeTag(message)
			content, _ := protowire.ConsumeBytes(message[tagLength:])
			if err := eachField(content, path[1:], use); err != nil {
				return err
			}
		}
		message = message[length:]
	}
	return nil
}

func checkQuantity(text []byte) error {
	if !quantity.Usable(string(text)) {
		return errUnusableQuantity
	}
	return nil
}
