// Package e2e tests Plimsoll as it is shipped, in the local cluster.
//
// Specs share one cluster and run one at a time. Each makes its own namespace, nodes and
// profiles with the functions in the suite_*_test.go files, which also remove them afterwards.
package e2e

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"plimsoll.dev/plimsoll/test/cluster"
)

// local is the suite's cluster, with Plimsoll installed.
var local *cluster.LocalCluster

func TestEndToEnd(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(2 * time.Second)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	ctrllog.SetLogger(GinkgoLogr)
	RunSpecs(t, "End to end")
}

var _ = BeforeSuite(func(ctx context.Context) {
	// Without the component, each spec's profile would wait for the guard to start. The guard's own specs have a plain install.
	local = startCluster(ctx, cluster.Options{Components: []string{cluster.BindingGuard}})
})

// This runs before the spec's cleanup, while there is still something to see.
var _ = JustAfterEach(func() {
	if report := CurrentSpecReport(); report.Failed() {
		for _, args := range [][]string{
			{"get", "schedulerprofiles"},
			{"get", "pods", "--namespace", cluster.Namespace},
		} {
			table, _ := local.Kubectl(append(args, "--request-timeout=5s")...) // On failure, the table is the reason.
			GinkgoWriter.Println(table)
		}
		GinkgoWriter.Print(local.PodLogsSince(report.StartTime, 30))
	}
})

func startCluster(ctx context.Context, options cluster.Options) *cluster.LocalCluster {
	GinkgoHelper()
	options.Progress = GinkgoWriter
	started, err := cluster.Start(ctx, options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(started.Stop)
	return started
}

// useOwnCluster makes local a new cluster for the rest of the spec, or of the container if called in BeforeAll.
func useOwnCluster(ctx context.Context, options cluster.Options) {
	GinkgoHelper()
	shared := local
	local = startCluster(ctx, options)
	DeferCleanup(func() { local = shared })
}

// kubectl runs a command that must succeed, and returns its output and warnings.
func kubectl(args ...string) string {
	GinkgoHelper()
	output, err := local.Kubectl(args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}
