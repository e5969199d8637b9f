package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster"
	"plimsoll.dev/plimsoll/test/fixture"
)

const mismatchedProfile = `
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata: {name: mismatched}
spec:
  deployment: {replicas: 1}
  percentageOfNodesToScore: 90
  plugins: {multiPoint: {disabled: [{name: NodeResourcesBalancedAllocation}]}}
  pluginConfig:
  - name: NodeResourcesFit
    args: {scoringStrategy: {type: MostAllocated, resources: [{name: cpu, weight: 1}, {name: example.com/fpga, weight: 1}]}}
  topologySpread:
    defaultConstraints:
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
    - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
    - {maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, minDomains: 2, labelSelector: {matchLabels: {app: db}}}
`

var _ = Describe("A profile that asks for more than the nodes have", Ordered, Label("spread"), func() {
	const name, constraints = "mismatched", "spec.topologySpread.defaultConstraints"
	var (
		nodes            []string
		first            *v1alpha1.SchedulerProfile
		autoscalerStatus *corev1.ConfigMap
	)
	warning := func(reason v1alpha1.WarningReason, field, text string) types.GomegaMatcher {
		return And(HaveField("Reason", reason), HaveField("Field", field), HaveField("Message", ContainSubstring(text)))
	}
	nodeWarnings := func(ctx context.Context) (warnings []v1alpha1.Warning) {
		for _, w := range awaitReady(ctx, name).Status.Warnings {
			// The others follow from the spec alone.
			if w.Reason != v1alpha1.WarningHardSpreadDefault && w.Reason != v1alpha1.WarningSamplingDefeatsPacking {
				warnings = append(warnings, w)
			}
		}
		return warnings
	}
	events := func(ctx context.Context) ([]corev1.Event, error) {
		var list corev1.EventList
		err := local.Client.List(ctx, &list, client.MatchingFields{"involvedObject.uid": string(first.UID), "type": corev1.EventTypeWarning})
		return list.Items, err
	}
	event := func(reason v1alpha1.WarningReason, text string) types.GomegaMatcher {
		return And(HaveField("Reason", string(reason)), HaveField("Message", ContainSubstring(text)))
	}

	BeforeAll(func(ctx context.Context) {
		nodes = addLikeNodes(ctx, "zoneless", 4, fixture.NodeLabel("rack", "1"))
		autoscalerStatus = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: newNamespace(ctx), Name: "cluster-autoscaler-status"}}
		create(ctx, autoscalerStatus)
		first = applyProfileYAML(ctx, mismatchedProfile)
	})

	It("still spreads over hosts, against the scores, though no node has a zone", func(ctx context.Context) {
		namespace := newNamespace(ctx)
		create(ctx, fixture.Deployment(namespace, "web", name, 12))
		Expect(podsPerNode(awaitBound(ctx, namespace, 12))).To(ConsistOf(3, 3, 3, 3))
	})

	It("is warned in its status and by events", func(ctx context.Context) {
		Eventually(ctx, nodeWarnings).Should(ConsistOf(
			warning(v1alpha1.WarningTopologyKeyMissing, constraints+"[0].topologyKey", "missing from 4 of 4 nodes"),
			warning(v1alpha1.WarningTooFewDomains, constraints+"[2].minDomains", "lower minDomains"),
			warning(v1alpha1.WarningUnknownResource, "spec.pluginConfig[0].args.scoringStrategy.resources[1].name", "example.com/fpga"),
			warning(v1alpha1.WarningPercentageHasNoEffect, "spec.percentageOfNodesToScore", "checks every node"),
			warning(v1alpha1.WarningHiddenFromAutoscaler, constraints+"[2].whenUnsatisfiable", "Cluster Autoscaler manages nodes in this cluster"),
		))
		Eventually(ctx, events).Should(ContainElements(
			event(v1alpha1.WarningTopologyKeyMissing, "4 of 4"), event(v1alpha1.WarningTooFewDomains, "minDomains"),
			event(v1alpha1.WarningUnknownResource, "fpga"), event(v1alpha1.WarningPercentageHasNoEffect, "checks every node"),
		))
	})

	It("loses and gains warnings as the cluster changes, with no rollout", func(ctx context.Context) {
		leader := leaderPod(ctx, name)

		Expect(local.Client.Delete(ctx, autoscalerStatus)).To(Succeed())
		kubectl(append([]string{"label", "nodes"}, append(nodes, corev1.LabelTopologyZone+"=a")...)...)
		addLikeNodes(ctx, "fpga", 110, fixture.Zone("a"), fixture.NodeLabel("rack", "2"), fixture.Capacity("example.com/fpga", "1"))
		addNodes(ctx, fixture.Node("drained", fixture.Zone("a"), fixture.NodeLabel("rack", "3"), fixture.Taint("example.com/drained", corev1.TaintEffectNoSchedule)))

		Eventually(ctx, nodeWarnings).Should(ConsistOf(
			warning(v1alpha1.WarningTooFewDomains, constraints+"[2].nodeTaintsPolicy", `every node is tainted in 1 of 3 domains of "rack" (3)`),
		))
		Eventually(ctx, events).Should(ContainElement(event(v1alpha1.WarningTooFewDomains, "set nodeTaintsPolicy: Honor")))

		Expect(awaitReady(ctx, name).Status.Revision).To(Equal(first.Status.Revision))
		Expect(leaderPod(ctx, name).UID).To(Equal(leader.UID))
		var deployments appsv1.DeploymentList
		Expect(local.Client.List(ctx, &deployments, client.InNamespace(cluster.Namespace), ofProfile(name))).To(Succeed())
		Expect(deployments.Items).To(ConsistOf(HaveField("Generation", int64(1))))
	})
})

var _ = Describe("A profile whose node pool has no nodes", Label("samples"), func() {
	It("is warned while its pods wait, until a node is labelled", func(ctx context.Context) {
		const name, key = "node-pool", "example.com/pool"
		node := addLikeNodes(ctx, "mislabelled", 1, fixture.NodeLabel(key, "bacth"))[0]
		applySample(ctx, name+".yaml")
		namespace := newNamespace(ctx)
		pod := fixture.Pod(namespace, "waiting", name)
		create(ctx, pod)
		Expect(awaitUnschedulable(ctx, pod)).To(ContainSubstring("scheduler-enforced node affinity"))
		Eventually(ctx, awaitReady).WithArguments(name).Should(HaveField("Status.Warnings", ConsistOf(And(
			HaveField("Reason", v1alpha1.WarningNoMatchingNodes), HaveField("Message", ContainSubstring("values of %q are bacth", key))))))

		kubectl("label", "node", node, key+"=batch", "--overwrite")
		awaitBound(ctx, namespace, 1)
		Eventually(ctx, awaitReady).WithArguments(name).Should(HaveField("Status.Warnings", BeEmpty()))
	})
})
