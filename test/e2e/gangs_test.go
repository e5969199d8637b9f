package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

// olderGangs serves only alpha PodGroups, and lacks an API that a default scheduler waits for.
var olderGangs = cluster.Features{
	APIServerFlags: []string{
		"--feature-gates=GenericWorkload=true",
		"--runtime-config=scheduling.k8s.io/v1alpha3=true,resource.k8s.io/v1/devicetaintrules=false",
	},
	ControllerFlags: []string{"--feature-gates=DRADeviceTaintRules=false"},
}

var _ = Describe("Gangs", Ordered, func() {
	// The sample Job names this profile. Its default constraint and its load ceiling apply only where a spec sets them up.
	const (
		name = "gpu-packing"
		spec = `
  plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}
  pluginConfig: [{name: TargetLoadPacking, args: {targetUtilization: 70, maxUtilization: 80, metricsMaxAge: 10s, watcherAddress: %q}}]
  tuning: {podMaxBackoffSeconds: 1}
  topologySpread:
    defaultConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {spread: zones}}}]`
	)
	var (
		namespace string
		load      atomic.Pointer[watchedLoad]
	)
	wholeNode := fixture.Request("cpu", "4")

	// createGang creates the PodGroup "gang" and a Job with its pods.
	createGang := func(ctx context.Context, size int32, options ...fixture.PodOption) {
		GinkgoHelper()
		job := jobOf(fixture.Deployment(namespace, "gang", name, size, append(options, fixture.InGroup("gang"))...))
		group := fixture.Gang(namespace, "gang", size)
		group.Spec.PriorityClassName = job.Spec.Template.Spec.PriorityClassName
		create(ctx, group, job)
	}
	// expectNoneBound waits until each of a gang's pods has been turned away, one of them for the given reason.
	expectNoneBound := func(ctx context.Context, size int, reason string) {
		GinkgoHelper()
		Eventually(ctx, func(g Gomega) {
			pods, err := listPods(ctx, namespace)
			g.Expect(pods, err).To(HaveLen(size))
			var messages []string
			for _, pod := range pods {
				Expect(pod.Spec.NodeName).To(BeEmpty(), pod.Name)
				messages = append(messages, whyUnschedulable(&pod))
			}
			g.Expect(messages).To(And(HaveEach(Not(BeEmpty())), ContainElement(ContainSubstring(reason))))
		}).Should(Succeed())
	}
	// preemptForGang has a gang of two need an empty node and the node of one of the default scheduler's pods.
	// The victim's replacement fits on the empty node at once.
	preemptForGang := func(ctx context.Context) {
		GinkgoHelper()
		addLikeNodes(ctx, "contested", 2)
		create(ctx, fixture.Deployment(namespace, "victim", corev1.DefaultSchedulerName, 1, wholeNode, fixture.TerminatesIn(2*time.Second)))
		Expect(awaitAdmission(ctx, namespace, 1)).To(BeEmpty())
		createGang(ctx, 2, wholeNode, highPriority(ctx, namespace))
	}

	BeforeAll(func(ctx context.Context) {
		useOwnCluster(ctx, cluster.Options{Features: olderGangs})
		kubectlSystem("patch", "deployment", operatorDeployment, "--type=json",
			`--patch=[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--kube-version-settle=1s"}]`)
		// Two pods that each use a tenth of the node "busy" keep it under the ceiling.
		load.Store(&watchedLoad{percent: 55, since: time.Now()})
		watcher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { load.Load().serve(w) }))
		DeferCleanup(watcher.Close)
		Expect(tryApply(manifestOf(name, fmt.Sprintf(spec, watcher.URL)))).To(ContainSubstring("created"))
	})
	BeforeEach(func(ctx context.Context) { namespace = newNamespace(ctx) })

	It("stay Pending while the cluster serves only an older API, and are placed once it serves PodGroups", func(ctx context.Context) {
		before := awaitReady(ctx, name).Status
		Expect(before.FeatureGates).To(Equal(map[string]bool{"DRADeviceTaintRules": false}))
		Expect(before.Warnings).To(ContainElement(And(
			HaveField("Reason", v1alpha1.WarningUnsupportedPodGroupAPI), HaveField("Message", ContainSubstring("scheduling.k8s.io/v1alpha3/podgroups")))))

		addLikeNodes(ctx, "node", 1)
		createPods(ctx, 2, fixture.Pod(namespace, "member", name, fixture.InGroup("gang")))
		const why = `the pod belongs to PodGroup "gang", but its scheduler has the feature gate GenericWorkload off`
		expectNoneBound(ctx, 2, why)
		Eventually(ctx, eventMessages).WithArguments(namespace, "FailedScheduling").Should(ContainElement(ContainSubstring(why)))

		By("refusing an override that would keep schedulers from starting")
		operator := exec.CommandContext(ctx, local.Program("plimsoll"), "operator", "--scheduler-image=plimsoll")
		operator.Env = append(os.Environ(), "KUBECONFIG="+local.Kubeconfig, "FEATURE_GATES=GenericWorkload=true")
		output, err := operator.CombinedOutput()
		Expect(err).To(HaveOccurred())
		Expect(string(output)).To(ContainSubstring("--feature-gates: with GenericWorkload on, schedulers would wait forever for scheduling.k8s.io/v1beta1/podgroups"))

		By("following the cluster")
		Expect(local.SetFeatures(ctx, cluster.Gangs)).To(Succeed())
		Eventually(ctx, awaitReady).WithArguments(name).Should(HaveField("Status.FeatureGates", Equal(map[string]bool{"GenericWorkload": true})))
		after := awaitReady(ctx, name).Status
		Expect(after.Revision).NotTo(Equal(before.Revision))
		Expect(after.Warnings).NotTo(ContainElement(HaveField("Reason", v1alpha1.WarningUnsupportedPodGroupAPI)))
		Expect(after.EffectivePlugins.Permit).To(ConsistOf(HaveField("Name", "GangScheduling")))
		Expect(after.EffectivePlugins).To(Equal(loggedOrder(leaderPod(ctx, name))))
		explain := exec.CommandContext(ctx, local.Program("plimsoll"), "explain", name, "--kubeconfig", local.Kubeconfig)
		Expect(explain.CombinedOutput()).To(And(
			ContainSubstring("Feature gates: GenericWorkload=true"), MatchRegexp(`(?m)^permit +GangScheduling *$`)), "GangScheduling is a default, so it is not shown as added")

		By("saying what the pods wait for")
		Eventually(ctx, eventMessages).WithArguments(namespace, "PodGroupNotFound").Should(ContainElement(HavePrefix(`PodGroup "gang" does not exist`)))
		create(ctx, fixture.Gang(namespace, "gang", 3))
		Eventually(ctx, eventMessages).WithArguments(namespace, "WaitingForPodGroup").Should(ContainElement(HavePrefix(`PodGroup "gang" has fewer pods than its minCount`)))
		last := fixture.Pod(namespace, "last", name, fixture.InGroup("gang"))
		last.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/hold"}}
		create(ctx, last)
		Eventually(ctx, eventMessages).WithArguments(namespace, "PodGroupSchedulingGated").Should(ContainElement(ContainSubstring("has scheduling gates")))
		kubectl("patch", "pod", last.Name, "--namespace", namespace, "--type=merge", `--patch={"spec": {"schedulingGates": null}}`)
		awaitBound(ctx, namespace, 3)
	})

	It("of another project are placed one by one, with a warning", func(ctx context.Context) {
		const label, annotation = "scheduling.x-k8s.io/pod-group", "gang.scheduling.koordinator.sh/name"
		addLikeNodes(ctx, "node", 1)
		place(ctx, fixture.Pod(namespace, "plain", name))
		create(ctx, fixture.Gang(namespace, "gang", 1))
		place(ctx, fixture.Pod(namespace, "migrated", name, fixture.PodLabel(label, "gang"), fixture.InGroup("gang")))
		place(ctx, fixture.Pod(namespace, "labelled", name, fixture.PodLabel(label, "gang")))
		place(ctx, fixture.Pod(namespace, "annotated", name, fixture.PodAnnotation(annotation, "gang")))
		Eventually(ctx, eventMessages).WithArguments(namespace, "PodGroupIgnored").Should(ConsistOf(ContainSubstring(label), ContainSubstring(annotation)))
	})

	It("are bound whole once they fit, as simulate predicts, and are preempted whole", func(ctx context.Context) {
		const sample = "config/samples/workloads/training-job.yaml"
		simulated := func() string {
			cmd := exec.CommandContext(ctx, local.Program("plimsoll"), "simulate", "--kubeconfig", local.Kubeconfig, "--namespace", namespace,
				"-f", "config/samples/gpu-packing.yaml", "-f", sample, "-o", "json")
			cmd.Dir, cmd.Stderr = local.Root, GinkgoWriter
			output, err := cmd.Output()
			Expect(err).NotTo(HaveOccurred())
			return string(output)
		}
		gpus := fixture.Capacity("nvidia.com/gpu", "8")
		addLikeNodes(ctx, "gpu", 3, gpus)
		kubectl("apply", "--namespace", namespace, "--filename", sample)
		expectNoneBound(ctx, 4, "Insufficient nvidia.com/gpu")
		Expect(simulated()).To(MatchRegexp(`"scheduler": "gpu-packing",\s+"placed": 0,`))

		addLikeNodes(ctx, "late", 1, gpus)
		Expect(awaitAdmission(ctx, namespace, 4)).To(BeEmpty())
		Expect(simulated()).To(MatchRegexp(`"scheduler": "gpu-packing",\s+"placed": 4,`))
		kubectl("wait", "--namespace", namespace, "podgroup/training", "--for=condition=PodGroupInitiallyScheduled")

		By("preempting every worker for one pod")
		place(ctx, fixture.Pod(namespace, "urgent", name, wholeNode, highPriority(ctx, namespace)))
		Eventually(ctx, eventMessages).WithArguments(namespace, "Preempted").Should(HaveLen(4))
	})

	It("get the spread defaults, and leave other pods on the fast path", func(ctx context.Context) {
		addLikeNodes(ctx, "a", 4, fixture.Zone("a"))
		addLikeNodes(ctx, "b", 1, fixture.Zone("b"))
		createGang(ctx, 6, fixture.PodLabel("spread", "zones"), fixture.Request("cpu", "1"))
		members := awaitBound(ctx, namespace, 6)
		Expect(podsPerZone(ctx, members)).To(Equal(map[string]int{"a": 3, "b": 3}))
		for _, pod := range members {
			Expect(placementOf(&pod)).To(HaveField("Revision", awaitReady(ctx, name).Status.Revision))
		}

		// Upstream does not batch pods that have spread constraints, so each of these pods filters the nodes.
		create(ctx, fixture.Deployment(namespace, "web", name, 3, fixture.PodLabel("spread", "zones"), fixture.Request("cpu", "100m")))
		awaitBound(ctx, namespace, 3, ofApp("web"))
		Eventually(ctx, metricsReader(ctx, leaderPod(ctx, name))).Should(And(
			MatchRegexp(`plimsoll_fastpath_hits_total{profile="gpu-packing",step="filter"} [1-9]`),
			Not(MatchRegexp(`reason="unknown_plugin"} [1-9]`))))
	})

	It("do not preempt if preemption is disabled at postFilter, until it is enabled for pod groups", func(ctx context.Context) {
		const polite = "polite"
		preemption := []v1alpha1.Plugin{{Name: "DefaultPreemption"}}
		profile := v1alpha1.SchedulerProfileSpec{
			Deployment: v1alpha1.Deployment{Replicas: new(int32(1))},
			Plugins:    v1alpha1.Plugins{PostFilter: v1alpha1.PluginSet{Disabled: preemption}},
		}
		order := applyProfile(ctx, polite, profile).Status.EffectivePlugins
		addLikeNodes(ctx, "taken", 2)
		other := newNamespace(ctx)
		createPods(ctx, 2, fixture.Pod(other, "victim", corev1.DefaultSchedulerName, wholeNode))
		Expect(awaitAdmission(ctx, other, 2)).To(BeEmpty())

		createGang(ctx, 2, wholeNode, highPriority(ctx, namespace), func(pod *corev1.Pod) { pod.Spec.SchedulerName = polite })
		expectNoneBound(ctx, 2, "Insufficient cpu")
		// A scheduler writes the nomination together with the condition, so the attempt is known to have preempted nothing.
		Expect(listPods(ctx, namespace)).To(HaveEach(HaveField("Status.NominatedNodeName", "")))
		Expect(listPods(ctx, other)).To(And(HaveLen(2), HaveEach(HaveField("DeletionTimestamp", BeNil()))))
		Expect(order.PodGroupPostFilter).To(ConsistOf(HaveField("Name", "DynamicResources")))
		Expect(order).To(Equal(loggedOrder(leaderPod(ctx, polite))))
		explain := exec.CommandContext(ctx, local.Program("plimsoll"), "explain", polite, "--kubeconfig", local.Kubeconfig)
		Expect(explain.CombinedOutput()).To(MatchRegexp(`(?m)^podGroupPostFilter +DynamicResources.*\n +\(DefaultPreemption\) +removed`))

		By("enabling it at podGroupPostFilter")
		profile.Plugins.PodGroupPostFilter.Enabled = preemption
		applyProfile(ctx, polite, profile)
		awaitBound(ctx, namespace, 2)
		Eventually(ctx, eventMessages).WithArguments(other, "Preempted").Should(HaveLen(2))
	})

	It("stop preempting without the guard, when the default scheduler keeps taking the freed resources", func(ctx context.Context) {
		turnGuardOff(ctx)
		preemptForGang(ctx)
		Eventually(ctx, eventMessages).WithArguments(namespace, "PreemptionPaused").ShouldNot(BeEmpty())
		Eventually(ctx, listPods).WithArguments(namespace, ofApp("gang")).Should(HaveEach(HaveField("Status.NominatedNodeName", "")))
	})

	It("preempt once with the guard, which also holds the nodes that have no victim", func(ctx context.Context) {
		Eventually(ctx, local.CheckGuard).Should(Succeed())
		preemptForGang(ctx)
		for _, pod := range awaitBound(ctx, namespace, 2, ofApp("gang")) {
			Expect(placementOf(&pod)).To(HaveField("Method", placement.Nominated))
		}
		Expect(awaitAdmission(ctx, namespace, 2)).To(BeEmpty())
		Expect(eventMessages(ctx, namespace, "Preempted")).To(HaveLen(1))
	})

	It("complete after losing one binding to another scheduler", func(ctx context.Context) {
		addLikeNodes(ctx, "node", 4)
		other := newNamespace(ctx)
		create(ctx, fixture.Pod(other, "winner", "none", wholeNode))
		var once sync.Once
		intercept(ctx, bindings, []string{namespace}, func(ctx context.Context, request admission.Request) {
			once.Do(func() {
				defer GinkgoRecover()
				var binding corev1.Binding
				Expect(admission.NewDecoder(local.Client.Scheme()).Decode(request, &binding)).To(Succeed())
				Expect(bind(ctx, other, "winner", binding.Target.Name)).To(Succeed())
			})
		})
		createGang(ctx, 3, wholeNode)
		Expect(awaitAdmission(ctx, namespace, 3)).To(BeEmpty())
		Expect(awaitAdmission(ctx, other, 1)).To(BeEmpty())
		Expect(eventMessages(ctx, namespace, "FailedScheduling")).To(ContainElement(ContainSubstring("binding-guard.plimsoll.dev")))
	})

	It("count their own pods against a load ceiling", func(ctx context.Context) {
		addNodes(ctx, fixture.Node("busy"))
		awaitLoadMetrics(ctx, name, metav1.ConditionTrue, v1alpha1.ReasonMetricsPartial, fmt.Sprintf("metrics for 1 of %d nodes", 1+cluster.SystemNodes))
		createGang(ctx, 3, tenthOfANode)
		expectNoneBound(ctx, 3, "would exceed maxUtilization")

		load.Store(&watchedLoad{percent: 30, since: time.Now()})
		Expect(podsPerNode(awaitBound(ctx, namespace, 3))).To(Equal(map[string]int{"busy": 3}))
	})

	It("complete when the leader dies between two bindings", func(ctx context.Context) {
		addLikeNodes(ctx, "late", 4)
		var arrived atomic.Int32
		intercept(ctx, bindings, []string{namespace}, func(ctx context.Context, _ admission.Request) {
			if n := arrived.Add(1); n == 3 || n == 4 {
				<-ctx.Done() // The request ends with the leader.
			}
		})
		leader := leaderPod(ctx, name)
		createGang(ctx, 4, wholeNode)
		awaitBound(ctx, namespace, 2)
		Eventually(ctx, arrived.Load).Should(BeEquivalentTo(4))

		Expect(local.SignalPod(leader, syscall.SIGKILL)).To(Succeed())
		Expect(client.IgnoreNotFound(local.Client.Delete(ctx, leader))).To(Succeed())
		Expect(awaitAdmission(ctx, namespace, 4)).To(BeEmpty())
		Expect(arrived.Load()).To(BeNumerically(">=", 6), "the new leader sends the two bindings again")
	})
})
