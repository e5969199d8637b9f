// Package steps provides the steps that Ginkgo suites take in a local cluster.
// A step fails the spec if it goes wrong, and what it creates is removed after the spec.
package steps

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"plimsoll.dev/plimsoll/test/cluster"
)

// RunSuite runs a package's specs, with timeouts that suit a local cluster.
func RunSuite(t *testing.T, description string) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(2 * time.Second)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	ctrllog.SetLogger(GinkgoLogr)
	RunSpecs(t, description)
}

// Cluster takes steps in the local cluster that it has started last.
type Cluster struct{ *cluster.LocalCluster }

// Start switches to a new cluster for the rest of the spec, or of the container if called in BeforeAll.
func (c *Cluster) Start(ctx context.Context, options cluster.Options) {
	GinkgoHelper()
	options.Progress = GinkgoWriter
	started, err := cluster.Start(ctx, options)
	Expect(err).NotTo(HaveOccurred())
	previous := c.LocalCluster
	c.LocalCluster = started
	DeferCleanup(func() {
		started.Stop()
		c.LocalCluster = previous
	})
}

// MustKubectl runs a command that must succeed, and returns its output and warnings.
func (c *Cluster) MustKubectl(args ...string) string {
	GinkgoHelper()
	output, err := c.Kubectl(args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

// ReportFailure prints Plimsoll's state and logs if the spec has failed.
// Call it in JustAfterEach, which runs before the spec's cleanup, while there is still something to see.
func (c *Cluster) ReportFailure() {
	report := CurrentSpecReport()
	if !report.Failed() || c.LocalCluster == nil {
		return
	}
	for _, args := range [][]string{
		{"get", "schedulerprofiles"},
		{"get", "pods", "--namespace", cluster.Namespace},
	} {
		table, _ := c.Kubectl(append(args, "--request-timeout=5s")...) // On failure, the table is the reason.
		GinkgoWriter.Println(table)
	}
	GinkgoWriter.Print(c.PodLogsSince(report.StartTime, 30))
}
