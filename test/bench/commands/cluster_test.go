package commands

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

var liveNodes = flag.Int("live-nodes", largestCluster, "size of the larger cluster of BenchmarkClusterCommands")

// BenchmarkClusterCommands uses a cluster with one pod on each node, first small and then large. The binding guard is already running.
func BenchmarkClusterCommands(b *testing.B) {
	local, err := cluster.Start(b.Context(), cluster.Options{Components: []string{cluster.BindingGuard}})
	must(b, err)
	b.Cleanup(local.Stop)
	present := 0
	for _, nodes := range []int{10, *liveNodes} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			addNodes(b, local, present, nodes)
			present = nodes
			b.Run("webhook", func(b *testing.B) {
				for b.Loop() {
					must(b, local.Client.Create(b.Context(), newProfile(b, "dry-run"), client.DryRunAll))
				}
				reportSeconds(b)
			})
			b.Run("apply-to-ready", func(b *testing.B) { applyToReady(b, local) })
			b.Run("why", func(b *testing.B) {
				pod := unschedulablePod(b, local)
				command{args: []string{plimsoll, "why", pod, "--kubeconfig", local.Kubeconfig, "-o", "json"}, prints: `"nearestFit"`}.measure(b)
			})
			b.Run("simulate", func(b *testing.B) {
				command{args: simulate("--kubeconfig", local.Kubeconfig, "-f", save(b, "", deployment, 1)), prints: "100 new pods"}.measure(b)
			})
		})
	}
}

func addNodes(b *testing.B, local *cluster.LocalCluster, from, to int) {
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(8)
	for i := from; i < to; i++ {
		group.Go(func() error {
			node := fixture.Node(fmt.Sprint("node-", i), fixture.Zone(fmt.Sprint("zone-", i%3)))
			return errors.Join(local.Client.Create(ctx, node), local.Client.Create(ctx, fixture.Pod(metav1.NamespaceDefault, node.Name, "", fixture.OnNode(node.Name))))
		})
	}
	must(b, group.Wait())
	must(b, local.Await(b.Context(), "the pods to run", func(ctx context.Context) error {
		var pods corev1.PodList
		err := local.Client.List(ctx, &pods, client.MatchingFields{"status.phase": string(corev1.PodPending)}, client.Limit(1))
		if len(pods.Items) > 0 {
			return fmt.Errorf("%s is Pending", pods.Items[0].Name)
		}
		return err
	}))
}

func newProfile(b *testing.B, name string) *v1alpha1.SchedulerProfile {
	profile := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: name}}
	must(b, yaml.Unmarshal([]byte(profileSpec), profile))
	return profile
}

// applyToReady also reports what the leading scheduler has used by then, which is the cost of its start.
func applyToReady(b *testing.B, local *cluster.LocalCluster) {
	var started procfs.ProcStat
	for b.Loop() {
		profile := newProfile(b, "")
		profile.GenerateName = "profile-"
		must(b, local.Client.Create(b.Context(), profile))
		must(b, local.Await(b.Context(), "the profile to be Ready", func(ctx context.Context) error {
			err := local.Client.Get(ctx, client.ObjectKeyFromObject(profile), profile)
			if err == nil && !meta.IsStatusConditionTrue(profile.Status.Conditions, v1alpha1.ConditionReady) {
				return fmt.Errorf("its conditions are %v", profile.Status.Conditions)
			}
			return err
		}))
		b.StopTimer()
		started = busiestScheduler(b, local, profile.Name)
		must(b, local.Client.Delete(b.Context(), profile))
		b.StartTimer()
	}
	reportSeconds(b)
	b.ReportMetric(started.CPUTime(), "scheduler-cpu-s")
	b.ReportMetric(float64(started.ResidentMemory()>>20), "scheduler-MiB")
}

func busiestScheduler(b *testing.B, local *cluster.LocalCluster, profile string) (busiest procfs.ProcStat) {
	var pods corev1.PodList
	must(b, local.Client.List(b.Context(), &pods, client.InNamespace(cluster.Namespace), client.MatchingLabels{v1alpha1.ProfileLabel: profile}))
	for i := range pods.Items {
		if !podutil.IsPodReady(&pods.Items[i]) {
			continue
		}
		pid, err := local.PodPID(&pods.Items[i])
		must(b, err)
		proc, err := procfs.NewProc(pid)
		must(b, err)
		stat, err := proc.Stat()
		must(b, err)
		if stat.CPUTime() > busiest.CPUTime() {
			busiest = stat
		}
	}
	return busiest
}

// unschedulablePod is why's most costly case, in which it lists all nodes and pods.
func unschedulablePod(b *testing.B, local *cluster.LocalCluster) string {
	pod := fixture.Pod(metav1.NamespaceDefault, "too-large", "", fixture.Request(corev1.ResourceCPU, "1000"))
	must(b, local.Client.Create(b.Context(), pod))
	b.Cleanup(func() { must(b, local.Client.Delete(context.Background(), pod)) })
	must(b, local.Await(b.Context(), "the pod to be tried", func(ctx context.Context) error {
		err := local.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)
		if err == nil && len(pod.Status.Conditions) == 0 {
			return errors.New("it has no condition")
		}
		return err
	}))
	return pod.Name
}
