package explain

import (
	"fmt"
	"strings"
	"testing"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// scorers reads "A B2" as A with weight 1 and B with weight 2.
func scorers(text string) *v1alpha1.EffectivePlugins {
	order := &v1alpha1.EffectivePlugins{}
	for word := range strings.FieldsSeq(text) {
		order.Score = append(order.Score, v1alpha1.EffectivePlugin{Name: word[:1], Weight: int32((word + "1")[1] - '0')})
	}
	return order
}

func TestChanges(t *testing.T) {
	for order, want := range map[string]string{
		"A B C D":   "",
		"B C D A":   "A moved from 1",
		"D A B C":   "D moved from 4",
		"X A C D":   "X added from 0, B removed from 2",
		"A C D B2":  "B moved from 2, B reweighted from 2",
		"C D X A B": "C moved from 3, D moved from 4, X added from 0",
	} {
		var got []string
		for _, c := range diffPlugins(scorers("A B C D"), scorers(order)) {
			got = append(got, fmt.Sprintf("%s %s from %d", c.Plugin, c.Type, c.DefaultPosition))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", order, got, want)
		}
	}
}
