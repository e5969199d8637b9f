package manifest

import (
	"strings"
	"testing"

	kyaml "sigs.k8s.io/yaml"
)

// BenchmarkList reads 5,000 objects item by item, beside kubectl's way of parsing the List whole.
func BenchmarkList(b *testing.B) {
	item := "- metadata:\n    name: a\n  spec:\n    holds:\n" + strings.Repeat("    - cargo: a value of usual length\n      sealed: true\n", 40)
	text := []byte("apiVersion: v1\nkind: ShipList\nitems:\n" + strings.Repeat(item, 5000))

	b.Run("by item", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			for o, err := range Parse("f", text) {
				if err == nil {
					err = o.Decode(&ship{})
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		}
	})
	b.Run("whole", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			var list struct{ Items []ship }
			if err := kyaml.Unmarshal(text, &list); err != nil {
				b.Fatal(err)
			}
		}
	})
}
