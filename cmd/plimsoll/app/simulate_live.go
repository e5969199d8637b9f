package app

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate"
	"plimsoll.dev/plimsoll/internal/clusterversion"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/scheduler/dryrun"
)

func (o *simulateOptions) restConfig() (*rest.Config, error) {
	config, err := o.cluster.restConfig()
	if err != nil {
		return nil, fmt.Errorf("%w, or give a saved cluster with --snapshot", err)
	}
	return config, nil
}

// followCluster does what the operator does when it starts.
func (o *simulateOptions) followCluster(ctx context.Context, overrides featuregates.Gates) error {
	config, err := o.restConfig()
	if err != nil {
		return err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	cluster, err := clusterversion.Read(ctx, client.RESTClient())
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; ask for a binding to the ClusterRole system:discovery, or give the version with --kube-version", err)
	case err != nil:
		return err
	case !cluster.Supported():
		return fmt.Errorf("%s, or simulate a later version with --kube-version", cluster.Mismatch())
	}
	if err := cluster.Follow(overrides); err != nil {
		return usagef("%v", err)
	}
	o.clusterWarnings = cluster.Warnings()
	return nil
}

func (o *simulateOptions) readLive(ctx context.Context, in *simulate.Input) error {
	config, err := o.restConfig()
	if err != nil {
		return err
	}
	if err := in.Snapshot.Read(ctx, config); err != nil {
		return err
	}
	// Pod metrics say how much of a node's load leaves with a replaced pod, whatever the plugins read.
	usesLoad := in.Repack != nil || in.Lose != nil || in.Profile.UsesLoadMetrics() || in.Baseline != nil && in.Baseline.UsesLoadMetrics()
	if usesLoad && len(o.nodeMetrics) == 0 {
		in.Snapshot.Measured = dryrun.MeasureLoad(ctx, config, in.Snapshot.Nodes())
	}
	return nil
}
