// Package plugins lists Plimsoll's built-in scheduler plugins. docs/contributing/README.md says how to add one.
package plugins

import (
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins/loadvariationriskbalancing"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins/noderesourcesfitplus"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins/scarceresourceavoidance"
	"plimsoll.dev/plimsoll/scheduler/internal/plugins/targetloadpacking"
)

// BuiltIn is the registry of a binary without custom plugins.
var BuiltIn = plugin.NewRegistry(
	targetloadpacking.Declaration,
	loadvariationriskbalancing.Declaration,
	noderesourcesfitplus.Declaration,
	scarceresourceavoidance.Declaration,
)
