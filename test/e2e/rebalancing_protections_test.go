package e2e

import (
	"context"
	"maps"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	doNotDisrupt     = "karpenter.sh/do-not-disrupt"
	safeToEvict      = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	safeLocalVolumes = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	removalDisabled  = "autoscaling.cast.ai/removal-disabled"
)

func rebalancingProtectionSpecs() {
	var l *layout
	BeforeEach(func(ctx context.Context) {
		l = newLayout(ctx)
		l.addAnchoredNode(ctx, harbor)
	})
	// onOwnNode adds a node, and returns a Deployment of the same name with one pod there and one on the harbor.
	onOwnNode := func(ctx context.Context, name string, options ...fixture.PodOption) *appsv1.Deployment {
		create(ctx, fixture.Node(name))
		return l.deployment(name, []string{name, harbor}, options...)
	}
	blocks := func(reason v1alpha1.BlockedReason, nodes int) OmegaMatcher {
		return ContainElement(And(HaveField("Reason", reason), HaveField("Nodes", BeNumerically(">=", nodes))))
	}

	It("moves no pod that is marked, critical, in a gang or the last, or that has local data, a device or no replacement", func(ctx context.Context) {
		volume := func(name string, source corev1.VolumeSource) fixture.PodOption {
			return func(pod *corev1.Pod) {
				pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
			}
		}
		scratch := volume("scratch", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
		hostPath := volume("host", corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}})
		marked := map[string][]fixture.PodOption{
			"karpenter":          {fixture.PodAnnotation(doNotDisrupt, "true")},
			"karpenter-duration": {fixture.PodAnnotation(doNotDisrupt, "30m")},
			"autoscaler":         {fixture.PodAnnotation(safeToEvict, "false")},
			"descheduler":        {fixture.PodAnnotation("descheduler.alpha.kubernetes.io/prefer-no-eviction", "")},
			"cast":               {fixture.PodAnnotation(removalDisabled, "true")},
			"cast-label":         {fixture.PodLabel(removalDisabled, "true")},
			"critical":           {func(pod *corev1.Pod) { pod.Spec.PriorityClassName = "system-cluster-critical" }},
		}
		pinned := map[string][]fixture.PodOption{
			"empty-dir":     {scratch},
			"host-path":     {hostPath},
			"partly-listed": {scratch, hostPath, fixture.PodAnnotation(safeLocalVolumes, "scratch")},
			"gang":          {fixture.InGroup("gang")},
			"coscheduling":  {fixture.PodLabel("scheduling.x-k8s.io/pod-group", "gang")},
			"volcano":       {fixture.PodAnnotation("scheduling.k8s.io/group-name", "gang")},
		}
		movable := map[string][]fixture.PodOption{
			"plain":     nil,
			"unmarked":  {fixture.PodAnnotation(doNotDisrupt, "false")},
			"safe":      {scratch, fixture.PodAnnotation(safeToEvict, "true")},
			"listed":    {scratch, hostPath, fixture.PodAnnotation(safeLocalVolumes, "scratch,host")},
			"in-memory": {volume("cache", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})},
		}
		create(ctx, fixture.Gang(l.namespace, "gang", 2))
		for _, cases := range []map[string][]fixture.PodOption{marked, pinned, movable} {
			for name, options := range cases {
				create(ctx, onOwnNode(ctx, name, options...))
			}
		}
		const gpu = "nvidia.com/gpu"
		create(ctx, fixture.Node("gpu-1", fixture.Capacity(gpu, "2")), fixture.Node("gpu-2", fixture.Capacity(gpu, "2")),
			l.deployment("gpu", []string{"gpu-1", "gpu-2"}, fixture.Limit(gpu, "1")))
		create(ctx, fixture.Node("last"), l.deployment("last", []string{"last"}, confinedTo("last", harbor)))
		create(ctx, fixture.Node("bare"), fixture.Pod(l.namespace, "bare", mover, fixture.OnNode("bare")))
		create(ctx, jobOf(onOwnNode(ctx, "job")), statefulSetOf(onOwnNode(ctx, "stateful")), replicationControllerOf(onOwnNode(ctx, "replicated")))
		// A DaemonSet's pod neither moves nor keeps its node in use.
		daemon := fixture.Deployment(l.namespace, "daemon", "", 1, confinedTo("plain"))
		create(ctx, &appsv1.DaemonSet{ObjectMeta: daemon.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: daemon.Spec.Selector, Template: daemon.Spec.Template}})
		l.bindAll(ctx)

		applyProfileYAML(ctx, manifestOf(mover, moverSpec("maxEvictionsPerHour: 100")))
		moved := append(slices.Collect(maps.Keys(movable)), "stateful", "replicated")
		l.expectOnly(ctx, moved...)
		for _, app := range moved {
			l.awaitOn(ctx, app, harbor, harbor)
		}
		awaitRebalancing(ctx, mover, "BlockedNodes", And(
			blocks(v1alpha1.BlockedByDoNotEvict, len(marked)), blocks(v1alpha1.BlockedByPinned, len(pinned)+4), blocks(v1alpha1.BlockedByLastReplica, 1)))

		By("allowing the last replica")
		patchRebalancing(mover, "{evictLastReplica: true}")
		l.awaitOn(ctx, "last", harbor)
		Expect(l.evictions()).To(ConsistOf(append(moved, "last")))
	})

	It("leaves alone marked and leaving nodes, tight budgets, rollouts, and pods whose replacement would not fit", func(ctx context.Context) {
		annotated := func(key string) fixture.NodeOption {
			return func(node *corev1.Node) { metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, "true") }
		}
		for name, option := range map[string]fixture.NodeOption{
			"karpenter":         annotated(doNotDisrupt),
			"autoscaler":        annotated("cluster-autoscaler.kubernetes.io/scale-down-disabled"),
			"cast":              fixture.NodeLabel(removalDisabled, "true"),
			"cordoned":          fixture.Cordoned(),
			"karpenter-leaves":  fixture.Taint("karpenter.sh/disrupted", corev1.TaintEffectNoSchedule),
			"autoscaler-leaves": fixture.Taint("ToBeDeletedByClusterAutoscaler", corev1.TaintEffectNoSchedule),
			"deleted":           func(node *corev1.Node) { node.Finalizers = []string{"example.com/drain"} },
		} {
			l.addMovable(ctx, name, option)
		}
		DeferCleanup(func() { kubectl("patch", "node", "deleted", "--type=merge", "--patch", "metadata: {finalizers: null}") })
		for app, minAvailable := range map[string][]int{"loose-budget": {1}, "tight-budget": {2}, "two-budgets": {1, 1}} {
			l.addMovable(ctx, app)
			for _, pods := range minAvailable {
				l.addBudget(ctx, pods, labels.Set{fixture.AppLabel: app})
			}
		}
		l.addMovable(ctx, "rolling")
		l.addMovable(ctx, "degraded")
		outdated := statefulSetOf(onOwnNode(ctx, "outdated"))
		outdated.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
		create(ctx, outdated)
		// Two pods of 100m fit on one node, but one of 3950m fits beside no other.
		resized := map[string]struct{ template, running string }{"shrunk": {"3950m", "100m"}, "grown": {"100m", "3950m"}, "trimmed": {"200m", "100m"}}
		for app, cpu := range resized {
			create(ctx, l.deployment(app, addLikeNodes(ctx, app, 2), fixture.Request("cpu", cpu.template)))
		}
		l.bindAll(ctx)

		kubectl("delete", "node", "deleted", "--wait=false")
		l.kubectl("patch", "deployment", "rolling", "--patch", "spec: {template: {spec: {nodeSelector: {pool: none}}}}")
		l.kubectl("set", "image", "statefulset", "outdated", "app=newer")
		unready := awaitBound(ctx, l.namespace, 1, ofApp("degraded"), client.MatchingFields{"spec.nodeName": harbor})[0]
		l.kubectl("patch", "pod", unready.Name, "--subresource=status", "--patch", `status: {conditions: [{type: Ready, status: "False"}]}`)
		for app, cpu := range resized {
			for _, pod := range awaitBound(ctx, l.namespace, 2, ofApp(app)) {
				// The API server resizes a pod only if its kubelet reports its resources.
				resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu.running)}}
				pod.Status.ContainerStatuses[0].Resources = resources.DeepCopy()
				Expect(local.Client.Status().Update(ctx, &pod)).To(Succeed())
				pod.Spec.Containers[0].Resources = resources
				Expect(local.Client.SubResource("resize").Update(ctx, &pod)).To(Succeed())
			}
		}

		applyProfileYAML(ctx, manifestOf(mover, moverSpec("maxEvictionsPerHour: 100")))
		l.expectOnly(ctx, "loose-budget", "trimmed")
		awaitRebalancing(ctx, mover, "BlockedNodes", And(
			blocks(v1alpha1.BlockedByDoNotEvict, 3), blocks(v1alpha1.BlockedByDisruptionBudget, 5), blocks(v1alpha1.BlockedByRequests, 4)))
		Expect(rebalancingCount(ctx, mover, "failures_total")).To(BeZero(), "it does not even ask to evict the others")
	})

	It("moves no pod that would return to the default scheduler", func(ctx context.Context) {
		unlabelled := newLayout(ctx)
		for app, in := range map[string]*layout{"routed": l, "unlabelled": unlabelled} {
			in.route(ctx, mover)
			create(ctx, fixture.Node(app), in.deployment(app, []string{app, harbor}, scheduledBy("")))
			in.bindAll(ctx)
		}
		create(ctx, replicationControllerOf(onOwnNode(ctx, "opted-out", scheduledBy(""))))
		l.bindAll(ctx)
		l.kubectl("patch", "replicationcontroller", "opted-out", "--patch", "spec: {template: {metadata: {labels: {plimsoll.dev/routing: disabled}}}}")
		unlabelled.route(ctx, corev1.DefaultSchedulerName)

		applyProfileYAML(ctx, manifestOf(mover, moverSpec("")))
		l.expectOnly(ctx, "routed")
		Expect(unlabelled.evictions()).To(BeEmpty())
		awaitRebalancing(ctx, mover, "BlockedNodes", blocks(v1alpha1.BlockedByOtherScheduler, 2))
	})

	It("takes down one pod of a workload or a budget at a time, also with two profiles", func(ctx context.Context) {
		const second = "second-mover"
		slow, team := fixture.StartsIn(2*time.Second), fixture.PodLabel("team", "shared")
		l.route(ctx, mover)
		create(ctx, l.deployment("handed-over", append(addLikeNodes(ctx, "wide", 4), harbor), scheduledBy(""), slow))
		create(ctx, onOwnNode(ctx, "first", team, slow), onOwnNode(ctx, "second", team, slow, scheduledBy(second)))
		l.addBudget(ctx, 3, labels.Set{"team": "shared"})
		l.bindAll(ctx)
		// With the harbor as the only destination, each pod moves once.
		kubectl("taint", "nodes", "wide-1", "wide-2", "wide-3", "wide-4", "example.com/full:NoSchedule")
		submitYAML(manifestOf(mover, moverSpec("")) + "---\n" + manifestOf(second, moverSpec("")))

		Eventually(ctx, l.evictions).Should(ContainElement("handed-over"))
		l.route(ctx, second)
		l.awaitOn(ctx, "handed-over", slices.Repeat([]string{harbor}, 5)...)
		l.awaitOn(ctx, "first", harbor, harbor)
		l.awaitOn(ctx, "second", harbor, harbor)
		Expect(l.evictions()).To(HaveLen(6))
		Expect(rebalancingCount(ctx, second, "evictions_total")).To(BeNumerically(">", 1))
	})

	It("keeps a node that a Pending pod would fit on, and comes to rest once an autoscaler has added one", func(ctx context.Context) {
		l.addMovable(ctx, "unwanted")
		create(ctx, fixture.Node("wanted"), l.deployment("wanted", []string{"wanted", harbor}, confinedTo("wanted", harbor, "added"), fixture.Request("cpu", "1")))
		l.bindAll(ctx)
		large := fixture.Pod(l.namespace, "large", corev1.DefaultSchedulerName, confinedTo("wanted", "added"), fixture.Request("cpu", "3500m"))
		create(ctx, large)
		awaitUnschedulable(ctx, large)
		applyProfileYAML(ctx, manifestOf(mover, moverSpec("")))
		l.expectOnly(ctx, "unwanted")

		By("adding a node for the pod")
		addNodes(ctx, fixture.Node("added"))
		l.expectOnly(ctx, "unwanted", "wanted")
		l.awaitOn(ctx, "wanted", harbor, harbor)
	})
}

// replicationControllerOf returns a ReplicationController that runs a Deployment's pods.
func replicationControllerOf(like *appsv1.Deployment) *corev1.ReplicationController {
	return &corev1.ReplicationController{ObjectMeta: like.ObjectMeta, Spec: corev1.ReplicationControllerSpec{
		Replicas: like.Spec.Replicas, Selector: like.Spec.Selector.MatchLabels, Template: &like.Spec.Template,
	}}
}
