package e2e

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

var _ = Describe("The effective plugin order", func() {
	It("is what the running scheduler reports, before and after an edit", func(ctx context.Context) {
		before := applySample(ctx, "second-scheduler.yaml")
		Expect(before.Status.EffectivePlugins).To(Equal(loggedOrder(leaderPod(ctx, before.Name))))
		Expect(before.Status.EffectivePlugins.Score).To(HaveExactElements(
			scorer("TaintToleration", 3), scorer("NodeAffinity", 2), scorer("VolumeBinding", 1), scorer("PodTopologySpread", 2),
			scorer("InterPodAffinity", 2), scorer("DynamicResources", 2), scorer("TargetLoadPacking", 1)))

		By("showing it in kubectl get")
		Expect(kubectl("get", "sprof", before.Name, "--output=wide")).To(And(
			MatchRegexp(`NAME +READY +REPLICAS +SCORED +IN USE +WARNINGS +PENDING +STATUS +AGE +REVISION +SCORE PLUGINS`),
			MatchRegexp(`scheduler-plugins +True +2/2 +2/2 +\d .* %s +TaintToleration:3,.*,TargetLoadPacking:1`, before.Status.Revision)))

		By("placing a pod")
		nodes := addLikeNodes(ctx, "order", 1)
		Expect(place(ctx, fixture.Pod(newNamespace(ctx), "pod", before.Name))).To(Equal(nodes[0]))

		By("reporting the leader's version, and the pod's node as in use")
		Eventually(ctx, func() *v1alpha1.SchedulerProfile { return fetched(ctx, before.DeepCopy()) }).Should(And(
			HaveField("Status.Version", Not(BeEmpty())), HaveField("Status.Nodes.InUse", HaveValue(BeNumerically(">=", 1)))))

		By("moving one default last and another first")
		after := applyProfile(ctx, before.Name, v1alpha1.SchedulerProfileSpec{Plugins: v1alpha1.Plugins{
			Filter: v1alpha1.PluginSet{Disabled: []v1alpha1.Plugin{{Name: "NodeName"}}, Enabled: []v1alpha1.Plugin{{Name: "NodeName"}}},
			Score:  v1alpha1.PluginSet{Enabled: []v1alpha1.Plugin{{Name: "ImageLocality", Weight: new(int32(7))}}},
		}})
		order := after.Status.EffectivePlugins
		Expect(after.Status.Revision).NotTo(Equal(before.Status.Revision))
		Expect(order).To(Equal(loggedOrder(leaderPod(ctx, after.Name))))
		Expect(order.Filter[len(order.Filter)-1].Name).To(Equal("NodeName"))
		Expect(order.Score[0]).To(Equal(scorer("ImageLocality", 7)))
	})
})

func scorer(name string, weight int32) v1alpha1.EffectivePlugin {
	return v1alpha1.EffectivePlugin{Name: name, Weight: weight}
}

var orderLogLine = regexp.MustCompile(`"the scheduler starts to work with those plugins".* Plugins=(\{.*\})`)

// loggedOrder reads the order from the line that upstream's framework logs when it is built.
func loggedOrder(pod *corev1.Pod) v1alpha1.EffectivePlugins {
	GinkgoHelper()
	log, err := local.PodLog(pod)
	Expect(err).NotTo(HaveOccurred())
	line := orderLogLine.FindStringSubmatch(log)
	Expect(line).NotTo(BeNil(), "the log of %s", pod.Name)

	var logged map[string]struct{ Enabled []v1alpha1.EffectivePlugin }
	Expect(json.Unmarshal([]byte(line[1]), &logged)).To(Succeed())
	byPoint := map[string][]v1alpha1.EffectivePlugin{}
	for point, plugins := range logged {
		if len(plugins.Enabled) > 0 {
			byPoint[point] = plugins.Enabled
		}
	}
	flat, err := json.Marshal(byPoint)
	Expect(err).NotTo(HaveOccurred())

	var order v1alpha1.EffectivePlugins
	decoder := json.NewDecoder(strings.NewReader(string(flat)))
	decoder.DisallowUnknownFields()
	Expect(decoder.Decode(&order)).To(Succeed())
	return order
}
