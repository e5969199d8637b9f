package install

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/test/podstream"
)

// arrivingPods go to the sample's scheduler.
type arrivingPods struct{ *podstream.Stream }

func streamPods(ctx context.Context) arrivingPods {
	GinkgoHelper()
	stream, err := podstream.Start(ctx, local.Clientset, metav1.NamespaceDefault, sample, 500*time.Millisecond)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { _, _ = stream.Stop(ctx) }) // For a spec that has failed. Its context has ended, so this does not wait.
	return arrivingPods{stream}
}

func (p arrivingPods) expectMoreBindings(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, p.Bound).Should(BeNumerically(">=", p.Bound()+3), "pods bound")
}

// expectAllBoundOnce ends the stream.
func (p arrivingPods) expectAllBoundOnce(ctx context.Context) {
	GinkgoHelper()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	result, err := p.Stop(ctx)
	Expect(err).NotTo(HaveOccurred())
	GinkgoWriter.Printf("%s bound %d pods; the longest gap was %v\n", sample, len(result.BoundAt), result.LongestGap)
	// A change of leader can repeat the one request that was under way. Two leaders would repeat them all.
	Expect(result.Rebindings).To(BeNumerically("<=", 2), "attempts to bind a pod twice")
}
