package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"plimsoll.dev/plimsoll/internal/version"
)

// tagOfPlimsoll does not match other programs' versions, which follow a name and a space.
var tagOfPlimsoll = regexp.MustCompile(`(?:[:=]|(?:[Tt]ag|Revision): )v(\d+\.\d+\.\d+)`)

func TestExamplesInstallThisVersion(t *testing.T) {
	t.Chdir("../..")
	for _, pattern := range []string{"SECURITY.md", "docs/start/install.md", "docs/operate/gitops.md", "config/gitops/*/*.yaml", "config/olm/samples/*.yaml"} {
		files, _ := filepath.Glob(pattern) // The patterns are valid.
		tags := 0
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range tagOfPlimsoll.FindAllStringSubmatch(string(content), -1) {
				if tags++; match[1] != version.Release() {
					t.Errorf("%s has v%s, want v%s", file, match[1], version.Release())
				}
			}
		}
		if tags == 0 {
			t.Errorf("%s names no version", pattern)
		}
	}
}
