// Package version has the version of Plimsoll, for the binary, the chart and the OLM bundle.
package version

import (
	_ "embed"
	"fmt"
	"runtime/debug"
	"strings"
)

//go:embed VERSION
var file string

// override is make's VERSION. The linker sets it.
var override string

// Release returns the version that this source has, such as 0.2.0.
func Release() string { return strings.TrimSpace(file) }

// OfBinary returns the version of the running program, such as v0.2.0.
// A build from a checkout other than the release's tag also names its commit, as in v0.2.0+0123456789ab.
func OfBinary() string {
	if override != "" {
		return override
	}
	info, _ := debug.ReadBuildInfo()
	return withCommit("v"+Release(), info)
}

func withCommit(tag string, info *debug.BuildInfo) string {
	if info == nil || info.Main.Version == tag {
		return tag
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			return fmt.Sprintf("%s+%.12s", tag, setting.Value)
		}
	}
	return tag
}
