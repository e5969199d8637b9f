package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRead(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"d/b.YML":              clean,
		"d/a/nested.json":      `{"apiVersion": "v1", "kind": "Ship"}`,
		"d/values.yaml":        "replicas: 2\n",
		"d/Chart.yaml":         "apiVersion: v2\nname: chart\n",
		"d/kustomization.yaml": "kind: Kustomization\n",
		"d/headless.yaml":      "spec: {}\n",
		"d/README.md":          "\tnot YAML",
		"d/.git/x.yaml":        "\tnot YAML",
		"named.txt":            clean,
		"values.yaml":          "replicas: 2\n",
		"huge.yaml":            "",
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("..", "d/a/loop"); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate("huge.yaml", maxObjectSize+1); err != nil {
		t.Fatal(err)
	}

	var got []string
	paths := []string{"d", "d/b.YML", "-", "-", "named.txt", "values.yaml", "absent.yaml", "huge.yaml"}
	for o, err := range Read(paths, strings.NewReader(clean)) {
		if err != nil {
			cause, _, _ := strings.Cut(err.Error(), ";")
			got = append(got, cause)
		} else {
			got = append(got, o.Position("").File)
		}
	}
	want := []string{
		"d/a/nested.json", "d/b.YML", "d/headless.yaml:1: this document has no apiVersion",
		"<stdin>", "named.txt", "values.yaml:1: this document has no apiVersion",
		"absent.yaml: cannot be read: no such file or directory", "huge.yaml:1: this object is larger than the limit of 16 MiB",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
