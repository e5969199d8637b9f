package version

import (
	"runtime/debug"
	"testing"
)

func TestOnlyAnUntaggedCheckoutNamesItsCommit(t *testing.T) {
	checkout := []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: "0123456789abcdef0123"}}
	for name, test := range map[string]struct {
		stamped  string
		settings []debug.BuildSetting
		want     string
	}{
		"the tag":          {"v1.2.3", checkout, "v1.2.3"},
		"the tag, edited":  {"v1.2.3+dirty", checkout, "v1.2.3+0123456789ab"},
		"another commit":   {"v1.2.3-0.20260102030405-0123456789ab", checkout, "v1.2.3+0123456789ab"},
		"a source archive": {"(devel)", nil, "v1.2.3"},
	} {
		if got := withCommit("v1.2.3", &debug.BuildInfo{Main: debug.Module{Version: test.stamped}, Settings: test.settings}); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
