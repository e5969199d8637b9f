package cluster_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"plimsoll.dev/plimsoll/test/cluster"
)

// ownerDirVariable turns the test binary into a program that starts a cluster there and waits to be killed.
const ownerDirVariable = "PLIMSOLL_TEST_OWNER_DIR"

var local *cluster.LocalCluster

func TestMain(m *testing.M) {
	if dir := os.Getenv(ownerDirVariable); dir != "" {
		if _, err := cluster.Start(context.Background(), cluster.Options{Dir: dir, SkipInstall: true}); err != nil {
			panic(err)
		}
		fmt.Println("started")
		time.Sleep(time.Hour)
	}
	m.Run()
}

func TestCluster(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "Local cluster")
}

var _ = BeforeSuite(func(ctx context.Context) {
	var err error
	local, err = cluster.Start(ctx, cluster.Options{
		SkipInstall: true, Programs: map[string]string{"shell": "/bin/sh"}, Progress: GinkgoWriter,
	})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(local.Stop)
})
