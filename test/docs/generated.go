// Package docs keeps the manual true: it checks the links and generates the field reference.
// The manual's commands are checked in cmd/plimsoll/app, which also generates the command reference.
package docs

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the manual")

const (
	begin = "<!-- make generate -->\n"
	end   = "<!-- end -->\n"
)

// Generated checks that the generated part of a page is want. With -update, it rewrites that part.
func Generated(t *testing.T, page, want string) {
	t.Helper()
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(content), begin)
	got, after, found := strings.Cut(rest, end)
	switch {
	case !found:
		t.Fatalf("%s lacks the lines %q and %q", page, begin, end)
	case *update:
		if err := os.WriteFile(page, []byte(before+begin+want+end+after), 0o600); err != nil {
			t.Fatal(err)
		}
	case got != want:
		t.Errorf("%s is out of date; run make generate", page)
	}
}
