// Package install tests each way of installing Plimsoll, and the optional components.
package install

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

// local is the suite's cluster. Between installations, at most the CRD is left in it.
var local *cluster.LocalCluster

func TestInstallations(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	ctrllog.SetLogger(GinkgoLogr)
	RunSpecs(t, "Installations")
}

var _ = BeforeSuite(func(ctx context.Context) {
	// A cluster without Plimsoll does not build it.
	_, err := run("make", "build")
	Expect(err).NotTo(HaveOccurred())
	local, err = cluster.Start(ctx, cluster.Options{SkipInstall: true, Features: cluster.Gangs, Programs: releasedPrograms(), Progress: GinkgoWriter})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(local.Stop)
	Expect(local.Client.Create(ctx, fixture.Node("worker", fixture.Capacity(corev1.ResourcePods, "10000")))).To(Succeed())
})

// The order saves time: the garbage collector takes half a minute to learn of the CRD,
// and make undeploy both needs that and deletes the CRD.
var _ = Describe("Plimsoll", Ordered, ContinueOnFailure, func() {
	Describe("upgraded from the release", upgradeSpecs)
	Describe("installed with Helm", helmSpecs)
	Describe("installed with kustomize from a git URL", kustomizeSpecs)
	Describe("installed with make deploy", deploySpecs)
})

var _ = JustAfterEach(func() {
	if report := CurrentSpecReport(); report.Failed() {
		table, _ := local.Kubectl("get", "pods,schedulerprofiles", "--all-namespaces") // On failure, the table is the reason.
		GinkgoWriter.Print(table, local.PodLogsSince(report.StartTime, 20))
	}
})

// kubectl runs a command that must succeed, and returns its output and warnings.
func kubectl(args ...string) string {
	GinkgoHelper()
	output, err := local.Kubectl(args...)
	Expect(err).NotTo(HaveOccurred())
	return output
}
