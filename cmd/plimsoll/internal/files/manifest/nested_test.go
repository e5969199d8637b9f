package manifest

import "testing"

func TestDocumentWithoutKindComesWithItsError(t *testing.T) {
	const text = "cluster:\n  config:\n    apiVersion: v1\n    kind: Pod\n"
	documents := 0
	for document, err := range Parse("f", []byte(text)) {
		documents++
		if document == nil || err == nil {
			t.Fatalf("got %v and %v, want both the document and an error", document, err)
		}
		nested := document.Nested(document.Value.Find("cluster.config"))
		if at := nested.Position("kind"); nested.Kind != "Pod" || at.Line != 4 {
			t.Errorf("got kind %q at %v, want Pod at f:4", nested.Kind, at)
		}
	}
	if documents != 1 {
		t.Errorf("got %d documents, want 1", documents)
	}
}
