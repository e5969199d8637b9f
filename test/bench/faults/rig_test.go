package faults

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/internal/leaseannotation"
	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

// The schedulers' names, as in testdata/schedulers.yaml.
const (
	plimsoll = "plimsoll"
	upstream = "upstream"
)

const (
	timeout = 2 * time.Minute
	poll    = 100 * time.Millisecond
)

// rig is a cluster that runs both schedulers.
type rig struct {
	Gomega
	cluster *cluster.LocalCluster
	// thawed is when a frozen API server went on, if it did in this round.
	thawed time.Time
}

func startRig(b *testing.B) *rig {
	b.Helper()
	r := &rig{Gomega: NewWithT(b)}
	program, err := filepath.Abs("../../../bin/kube-scheduler")
	r.Expect(err).NotTo(HaveOccurred())
	r.cluster, err = cluster.Start(b.Context(), cluster.Options{Programs: map[string]string{"kube-scheduler": program}})
	r.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(r.cluster.Stop)
	r.Expect(r.cluster.Client.Create(b.Context(), fixture.Node("worker", fixture.Capacity(corev1.ResourcePods, "10000")))).To(Succeed())

	manifest, err := os.ReadFile("testdata/schedulers.yaml")
	r.Expect(err).NotTo(HaveOccurred())
	apply := r.cluster.KubectlCommand("apply", "--filename", "-")
	apply.Stdin = strings.NewReader(strings.ReplaceAll(string(manifest), "ADMIN_KUBECONFIG", r.cluster.Kubeconfig))
	output, err := apply.CombinedOutput()
	r.Expect(err).NotTo(HaveOccurred(), "%s", output)
	r.kubectl("wait", "schedulerprofile/"+plimsoll, "--for=condition=Ready", "--timeout", timeout.String())
	r.each(b.Context(), r.awaitSettled)
	return r
}

func (*rig) each(ctx context.Context, do func(ctx context.Context, scheduler string)) {
	do(ctx, plimsoll)
	do(ctx, upstream)
}

func (r *rig) kubectl(args ...string) {
	r.Expect(r.cluster.Kubectl(args...)).Error().NotTo(HaveOccurred())
}

func keyOf(scheduler string) client.ObjectKey {
	return client.ObjectKey{Namespace: cluster.Namespace, Name: profile.ObjectName(scheduler)}
}

func (r *rig) deployment(ctx context.Context, scheduler string) *appsv1.Deployment {
	var deployment appsv1.Deployment
	r.Expect(r.cluster.Client.Get(ctx, keyOf(scheduler), &deployment)).To(Succeed())
	return &deployment
}

// awaitSettled waits until a scheduler has two ready pods of its latest template, and no others.
func (r *rig) awaitSettled(ctx context.Context, scheduler string) {
	r.kubectl("rollout", "status", "--namespace", cluster.Namespace, "deployment/"+keyOf(scheduler).Name, "--timeout", timeout.String())
	running := And(HaveField("DeletionTimestamp", BeNil()), HaveField("Status.ContainerStatuses", ConsistOf(HaveField("Ready", true))))
	r.Eventually(r.pods, timeout, poll).WithArguments(ctx, scheduler).Should(HaveExactElements(running, running))
}

func (r *rig) pods(ctx context.Context, scheduler string) []corev1.Pod {
	var pods corev1.PodList
	selector := client.MatchingLabels(r.deployment(ctx, scheduler).Spec.Selector.MatchLabels)
	r.Expect(r.cluster.Client.List(ctx, &pods, client.InNamespace(cluster.Namespace), selector)).To(Succeed())
	return pods.Items
}

// leader returns the pod that holds a scheduler's lease. Upstream's identity has the
// machine's name here, not the pod's, so its log has to tell.
func (r *rig) leader(ctx context.Context, scheduler string) *corev1.Pod {
	var lease coordinationv1.Lease
	r.Expect(r.cluster.Client.Get(ctx, keyOf(scheduler), &lease)).To(Succeed())
	var leaders []*corev1.Pod
	for _, pod := range r.pods(ctx, scheduler) {
		log, err := r.cluster.PodLog(&pod)
		r.Expect(err).NotTo(HaveOccurred())
		lastRun := log[max(0, strings.LastIndex(log, "Starting Kubernetes Scheduler")):]
		if pod.Name == leaseannotation.HolderPod(&lease) || scheduler == upstream && strings.Contains(lastRun, "Successfully acquired lease") {
			leaders = append(leaders, &pod)
		}
	}
	r.Expect(leaders).To(HaveLen(1), "the leaders of %s", scheduler)
	return leaders[0]
}
