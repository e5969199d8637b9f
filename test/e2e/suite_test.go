// Package e2e tests Plimsoll as it is shipped, in the local cluster.
//
// Specs share one cluster and run one at a time. Each makes its own namespace, nodes and
// profiles with package steps and the suite_*_test.go files, which also remove them afterwards.
package e2e

import (
	"context"
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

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

// A CI system may show only the end of the output, and Ginkgo's summary there gives no cause.
var _ = ReportAfterSuite("failures", func(report Report) {
	for _, spec := range report.SpecReports.WithState(types.SpecStateFailureStates) {
		fmt.Printf("%s\n%s\n%.1500s\n", spec.FullText(), spec.FailureLocation(), spec.FailureMessage())
	}
})

// useOwnCluster makes local a new cluster for the rest of the spec, or of the container if called in BeforeAll.
var useOwnCluster = local.Start
