// Package guard measures the binding guard on the local cluster: what it prevents, what it costs, and what its faults do.
package guard

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
	"plimsoll.dev/plimsoll/test/scrape"
)

const (
	// Each pod requests one CPU.
	cpusPerNode = 10

	timeout, poll = 3 * time.Minute, 250 * time.Millisecond
)

var schedulers = []string{corev1.DefaultSchedulerName, "packer-a", "packer-b"}

// rig is a plain install with two packing profiles.
type rig struct {
	Gomega
	*cluster.LocalCluster
	ctx   context.Context
	nodes int
}

func startRig(b *testing.B, nodes int) rig {
	local, err := cluster.Start(b.Context(), cluster.Options{})
	r := rig{NewWithT(b), local, b.Context(), nodes}
	r.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(local.Stop)
	for i := range nodes {
		r.Expect(local.Client.Create(r.ctx, fixture.Node(fmt.Sprint("node-", i), fixture.Capacity("cpu", fmt.Sprint(cpusPerNode))))).To(Succeed())
	}
	sample, err := os.ReadFile(filepath.Join(local.Root, "config", "samples", "bin-packing.yaml"))
	r.Expect(err).NotTo(HaveOccurred())
	for _, name := range schedulers[1:] {
		apply := local.KubectlCommand("apply", "--filename", "-")
		apply.Stdin = strings.NewReader(strings.Replace(string(sample), "name: bin-packing", "name: "+name, 1))
		output, err := apply.CombinedOutput()
		r.Expect(err).NotTo(HaveOccurred(), "%s", output)
	}
	r.kubectl("wait", "schedulerprofiles", "--all", "--for=condition=Ready", "--timeout", timeout.String())
	return r
}

// in returns the rig for a sub-benchmark.
func (r rig) in(b *testing.B) rig {
	b.ReportMetric(0, "ns/op")
	r.Gomega = NewWithT(b)
	return r
}

func (r rig) kubectl(args ...string) {
	r.Expect(r.Kubectl(append(args, "--namespace", cluster.Namespace)...)).Error().NotTo(HaveOccurred())
}

func (r rig) awaitGuarded(status metav1.ConditionStatus) {
	r.kubectl("wait", "schedulerprofiles", "--all", fmt.Sprintf("--for=condition=%s=%s", v1alpha1.ConditionBindingsGuarded, status), "--timeout", timeout.String())
}

func (r rig) turnGuardOff() {
	r.kubectl("set", "env", "deployment/plimsoll-operator", "BINDING_GUARD=Never")
	r.Eventually(r.guardPods, timeout, poll).Should(BeEmpty())
}

func (r rig) guardPods() []corev1.Pod {
	var pods corev1.PodList
	r.Expect(r.Client.List(r.ctx, &pods, client.InNamespace(cluster.Namespace), client.MatchingLabels{"app.kubernetes.io/component": "guard"})).To(Succeed())
	return pods.Items
}

// freeze stops pods' processes, and returns what lets them go on.
func (r rig) freeze(pods ...corev1.Pod) (thaw func()) {
	signal := func(signal syscall.Signal) {
		for _, pod := range pods {
			r.Expect(r.SignalPod(&pod, signal)).To(Succeed())
		}
	}
	signal(syscall.SIGSTOP)
	return func() { signal(syscall.SIGCONT) }
}

func (r rig) failedOpen() float64 {
	count, err := scrape.FailedOpen(r.ctx, r.Clientset)
	r.Expect(err).NotTo(HaveOccurred())
	return count
}

// burst returns how many pods the kubelet rejected, and how long it took until no pod that fits was pending.
// The seed decides each pod's scheduler.
func (r rig) burst(count, seed int) (rejected int, took time.Duration) {
	random, pods := rand.New(rand.NewPCG(uint64(seed), 0)), r.Clientset.CoreV1().Pods(metav1.NamespaceDefault)
	start := time.Now()
	var creators errgroup.Group
	creators.SetLimit(16)
	for i := range count {
		pod := fixture.Pod(metav1.NamespaceDefault, fmt.Sprint("pod-", i), schedulers[random.IntN(len(schedulers))], fixture.Request("cpu", "1"))
		creators.Go(func() error { return r.Client.Create(r.ctx, pod) })
	}
	r.Expect(creators.Wait()).To(Succeed())

	inPhase := func(phase corev1.PodPhase) []corev1.Pod {
		list, err := pods.List(r.ctx, metav1.ListOptions{FieldSelector: "status.phase=" + string(phase)})
		r.Expect(err).NotTo(HaveOccurred())
		return list.Items
	}
	r.Eventually(func(g Gomega) {
		pending := inPhase(corev1.PodPending)
		rejected = len(inPhase(corev1.PodFailed))
		g.Expect(len(pending)).To(Equal(max(0, count-rejected-r.nodes*cpusPerNode)), "pending pods") //nolint:ginkgolinter // HaveLen would print the pods at each poll.
		for _, pod := range pending {
			g.Expect(pod.Status.Conditions).To(ConsistOf(HaveField("Reason", corev1.PodReasonUnschedulable)))
		}
	}, timeout, poll).Should(Succeed())
	took = time.Since(start)

	// Pending pods go first, or they would be bound as the others leave.
	for _, selector := range []string{"spec.nodeName=", ""} {
		r.Expect(pods.DeleteCollection(r.ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{FieldSelector: selector})).To(Succeed())
	}
	return rejected, took
}
