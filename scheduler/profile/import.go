package profile

import (
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	rebalancing "plimsoll.dev/plimsoll/scheduler/internal/rebalance/config"
	"plimsoll.dev/plimsoll/scheduler/internal/recorder"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

// The pluginConfig entries that carry Plimsoll's own settings. An import reads them back from a rendered configuration.
const (
	SpreadEntry           = string(spread.Setting)
	FastPathEntry         = string(setting.FastPath)
	RecordPlacementsEntry = string(recorder.Setting)
	RebalancingEntry      = string(rebalancing.Setting)
)

type (
	// SpreadArgs are the arguments of SpreadEntry.
	SpreadArgs = spread.Args
	// ToggleArgs are the arguments of FastPathEntry and RecordPlacementsEntry.
	ToggleArgs = setting.Toggle
	// RawArgs are a plugin's arguments as an import finds them.
	RawArgs = plugin.RawArgs
)
