// Package e2e tests Plimsoll as it is shipped, in the local cluster.
//
// Specs share one cluster and run one at a time. Each makes its own namespace, nodes and
// profiles with package steps and the suite_*_test.go files, which also remove them afterwards.
package e2e

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/steps"
)

// local is the suite's cluster, with Plimsoll installed.
var local = &steps.Cluster{}

func TestEndToEnd(t *testing.T) { steps.RunSuite(t, "End to end") }

var _ = BeforeSuite(func(ctx context.Context) {
	// Without the component, each spec's profile would wait for the guard to start. The guard's own specs have a plain install.
	local.Start(ctx, cluster.Options{Components: []string{cluster.BindingGuard}})
})

var _ = JustAfterEach(local.ReportFailure)

// useOwnCluster makes local a new cluster for the rest of the spec, or of the container if called in BeforeAll.
var useOwnCluster = local.Start
