package e2e

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

// Scoring piles pods on one node, so only a constraint can explain a spread.
const admittingSpec = `
  deployment: {replicas: 1}
  pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]
  plugins: {multiPoint: {enabled: [{name: NodeResourcesFit, weight: 100}]}}
  topologySpread:
    applyAt: Admission
    defaultConstraints:
    - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {tier: web}}, matchLabelKeys: [rev], minDomains: 3, nodeAffinityPolicy: Ignore}
    - maxSkew: 3
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector:
        matchExpressions:
        - {key: tier, operator: In, values: [db, cache]}
        - {key: env, operator: NotIn, values: [test]}
        - {key: team, operator: Exists}
        - {key: canary, operator: DoesNotExist}
    - {maxSkew: 4, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway, matchLabelKeys: [shard, rev], nodeTaintsPolicy: Ignore}
    - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {spread: soft}}}
    - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [hard]}
    - {maxSkew: 9, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}`

var _ = Describe("Spread defaults at admission", Ordered, ContinueOnFailure, Label("spread"), func() {
	const scheduler = "admitting"
	var namespace string
	install := func(component string) {
		kubectl("apply", "--server-side", "--kustomize", "config/components/"+component)
		DeferCleanup(func() { kubectl("delete", "--kustomize", "config/components/"+component) })
	}
	labelled := func(set string) fixture.PodOption {
		return func(pod *corev1.Pod) { pod.Labels, _ = labels.ConvertSelectorToLabelsMap(set) }
	}
	ownedBy := func(kind string, uid types.UID) fixture.PodOption {
		return func(pod *corev1.Pod) {
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: kind, Name: "owner", UID: uid, Controller: new(true)}}
		}
	}
	// admit returns the constraints of a pod that the API server would store.
	admit := func(ctx context.Context, options ...fixture.PodOption) ([]string, error) {
		pod := fixture.Pod(namespace, "", scheduler, options...)
		pod.GenerateName = "probe-"
		err := local.Client.Create(ctx, pod, client.DryRunAll)
		return describeConstraints(pod), err
	}
	// A Flock is a custom controller.
	flock := ownedBy("Flock", "1")
	const ofFlock = "zone DoNotSchedule 9 plimsoll.dev/controller-uid=1"

	BeforeAll(func(ctx context.Context) {
		namespace = newNamespace(ctx)
		for _, zone := range []string{"a", "b", "c"} {
			addNodes(ctx, fixture.Node("admission-"+zone, fixture.NodeLabel("zone", zone), fixture.NodeLabel("rack", zone)))
		}
		profile := applyProfileYAML(ctx, manifestOf(scheduler, admittingSpec))
		Expect(profile.Status.Warnings).To(ConsistOf(And(
			HaveField("Reason", v1alpha1.WarningSpreadAdmissionMissing), HaveField("Message", ContainSubstring("install the component spread-admission")))))
		Expect(admit(ctx, flock)).To(BeEmpty())

		install("spread-admission")
		Eventually(ctx, admit).WithArguments(flock).Should(ConsistOf(ofFlock))
	})

	It("stops warning once the component is installed", func(ctx context.Context) {
		kubectl("annotate", "schedulerprofile", scheduler, "reconcile=now")
		Eventually(ctx, profileStatus).WithArguments(scheduler).Should(HaveField("Warnings", BeEmpty()))
	})

	It("writes the constraints that apply to a pod, and refuses no pod", func(ctx context.Context) {
		type options = []fixture.PodOption
		const ofData = "zone DoNotSchedule 3 !canary,env notin (test),team,tier in (cache,db)"
		own := func(pod *corev1.Pod) {
			pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 7, TopologyKey: "row", WhenUnsatisfiable: corev1.DoNotSchedule}}
		}
		for name, tc := range map[string]struct {
			options options
			want    string
		}{
			"a Deployment's pod":       {options{ownedBy("ReplicaSet", "1"), labelled("app=a,pod-template-hash=h")}, "zone DoNotSchedule 9 pod-template-hash=h"},
			"a plain ReplicaSet's pod": {options{ownedBy("ReplicaSet", "1"), labelled("app=a")}, ofFlock},
			"a Job's pod":              {options{ownedBy("Job", "1"), labelled("batch.kubernetes.io/controller-uid=1")}, "zone DoNotSchedule 9 batch.kubernetes.io/controller-uid=1"},
			"a copied hash":            {options{ownedBy("StatefulSet", "1"), labelled("pod-template-hash=h,plimsoll.dev/controller-uid=old")}, ofFlock},
			"a DaemonSet's pod":        {options{ownedBy("DaemonSet", "1")}, ""},
			"a UID that is no label":   {options{ownedBy("Flock", "not a label")}, ""},
			"a bare pod":               {nil, ""},
			"a bound pod":              {options{flock, fixture.OnNode("admission-a")}, ""},
			"another scheduler's pod":  {options{flock, scheduledBy(corev1.DefaultSchedulerName)}, ""},
			"its own constraint":       {options{flock, own}, "row DoNotSchedule 7 <none>"},
			"the first that applies":   {options{flock, labelled("tier=web")}, "zone DoNotSchedule 2 tier=web minDomains=3 affinity=Ignore"},
			"matchLabelKeys":           {options{labelled("tier=web,rev=2,app=a")}, "zone DoNotSchedule 2 rev=2,tier=web minDomains=3 affinity=Ignore; rack ScheduleAnyway 4 rev=2 taints=Ignore"},
			"every expression holds":   {options{labelled("tier=db,team=a")}, ofData},
			"NotIn, another value":     {options{labelled("tier=db,team=a,env=prod")}, ofData},
			"In fails":                 {options{labelled("tier=queue,team=a")}, ""},
			"NotIn fails":              {options{labelled("tier=db,team=a,env=test")}, ""},
			"Exists fails":             {options{labelled("tier=db")}, ""},
			"DoesNotExist fails":       {options{labelled("tier=db,team=a,canary=1")}, ""},
			"soft beside hard":         {options{flock, labelled("spread=soft")}, "zone ScheduleAnyway 1 spread=soft taints=Honor; " + ofFlock},
		} {
			constraints, err := admit(ctx, tc.options...)
			Expect(strings.Join(constraints, "; "), err).To(Equal(tc.want), name)
		}
	})

	It("spreads each kind of workload, holds a soft default's maxSkew, and leaves the templates alone", func(ctx context.Context) {
		like := func(name, label, value string) *appsv1.Deployment {
			return fixture.Deployment(namespace, name, scheduler, 6, fixture.PodLabel(label, value), fixture.Request("cpu", "100m"), fixture.Request("memory", "400Mi"))
		}
		deployment := like("soft", "spread", "soft")
		create(ctx, deployment, jobOf(like("job", "hard", "job")), statefulSetOf(like("set", "hard", "set")))
		for _, app := range []string{"soft", "job", "set"} {
			pods := awaitBound(ctx, namespace, 6, ofApp(app))
			Expect(podsPerNode(pods)).To(And(HaveLen(3), HaveEach(2)), app)
			for _, pod := range pods {
				Expect(pod.Spec.TopologySpreadConstraints).To(ContainElement(HaveField("MaxSkew", BeEquivalentTo(1))), pod.Name)
			}
		}
		Expect(fetched(ctx, deployment).Generation).To(BeEquivalentTo(1))
	})

	It("shows no drift to a tool that applies a bare pod", func(ctx context.Context) {
		const manifest = `{apiVersion: v1, kind: Pod, metadata: {name: bare, labels: {tier: web}},
			spec: {schedulerName: admitting, schedulingGates: [{name: hold}], containers: [{name: app, image: app}]}}`
		apply := func() *corev1.Pod {
			Expect(tryApply(manifest, "--server-side", "--namespace", namespace)).To(ContainSubstring("applied"))
			return fetched(ctx, fixture.Pod(namespace, "bare", ""))
		}
		created := apply()
		Expect(created.Spec.TopologySpreadConstraints).To(HaveLen(1))
		Expect(apply()).To(Equal(created))
	})

	It("follows routing, whichever policy runs first", func(ctx context.Context) {
		install("routing")
		kubectl("label", "namespace", namespace, v1alpha1.ProfileLabel+"="+scheduler)
		Eventually(ctx, admit).WithArguments(flock, scheduledBy("")).Should(ConsistOf(ofFlock))

		// The API server orders policies at random, but calls webhooks after all of them.
		serveWebhook(ctx, []string{"pods"}, []string{namespace}, func(context.Context, admission.Request) admission.Response {
			return admission.Patched("", webhook.JSONPatchOp{Operation: "replace", Path: "/spec/schedulerName", Value: scheduler})
		})
		Eventually(ctx, admit).WithArguments(flock, scheduledBy("late")).Should(ConsistOf(ofFlock))
	})

	It("admits a pod unchanged if the policy fails", func(ctx context.Context) {
		kubectl("patch", "mutatingadmissionpolicy", "plimsoll-spread-admission", "--type=json", "--patch",
			`[{"op": "replace", "path": "/spec/mutations/0/jsonPatch/expression", "value": "[JSONPatch{op: 'remove', path: '/missing'}]"}]`)
		Eventually(ctx, admit).WithArguments(flock).Should(BeEmpty())
		kubectl("apply", "--server-side", "--force-conflicts", "--kustomize", "config/components/spread-admission")
		Eventually(ctx, admit).WithArguments(flock).Should(ConsistOf(ofFlock))
	})

	It("keeps to the last valid spec, and stops once the profile no longer asks", func(ctx context.Context) {
		patch := func(operation string) {
			kubectl("patch", "schedulerprofile", scheduler, "--type=json", "--patch", "["+operation+"]")
		}
		skipWebhook(ctx)
		patch(`{"op": "replace", "path": "/spec/topologySpread/defaultConstraints/5/maxSkew", "value": 0}`)
		awaitStalled(ctx, scheduler, v1alpha1.ReasonInvalidSpec)
		Expect(admit(ctx, flock)).To(ConsistOf(ofFlock))

		patch(`{"op": "replace", "path": "/spec/topologySpread/defaultConstraints/5/maxSkew", "value": 9}, {"op": "remove", "path": "/spec/topologySpread/applyAt"}`)
		Eventually(ctx, admit).WithArguments(flock).Should(BeEmpty())
	})
})

func describeConstraints(pod *corev1.Pod) (described []string) {
	for _, c := range pod.Spec.TopologySpreadConstraints {
		text := fmt.Sprintf("%s %s %d %s", c.TopologyKey, c.WhenUnsatisfiable, c.MaxSkew, metav1.FormatLabelSelector(c.LabelSelector))
		if c.MinDomains != nil {
			text += fmt.Sprint(" minDomains=", *c.MinDomains)
		}
		if c.NodeAffinityPolicy != nil {
			text += " affinity=" + string(*c.NodeAffinityPolicy)
		}
		if c.NodeTaintsPolicy != nil {
			text += " taints=" + string(*c.NodeTaintsPolicy)
		}
		described = append(described, text)
	}
	return described
}
