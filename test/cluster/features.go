package cluster

import "context"

// Features are flags that turn a control plane's optional APIs and feature gates on or off.
type Features struct {
	APIServerFlags []string
	// ControllerFlags are for the controller manager and the default scheduler.
	ControllerFlags []string
}

// Gangs serves PodGroups.
var Gangs = Features{
	APIServerFlags:  []string{"--feature-gates=GenericWorkload=true", "--runtime-config=scheduling.k8s.io/v1beta1=true"},
	ControllerFlags: []string{"--feature-gates=GenericWorkload=true"},
}

// SetFeatures restarts the API server, the controller manager and the default scheduler with other features.
func (c *LocalCluster) SetFeatures(ctx context.Context, features Features) error {
	c.options.Features = features
	return c.RestartAPIServer(ctx, c.options.EmulatedVersion)
}
