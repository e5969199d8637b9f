package controllers

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const fullSpec = `
  plugins: {multiPoint: {enabled: [{name: TargetLoadPacking, weight: 5}]}}
  pluginConfig:
  - name: TargetLoadPacking
    args: {metricProvider: {type: Prometheus, address: "https://prometheus.example", tokenSecretRef: {name: scheduler-load, key: token}}}
  percentageOfNodesToScore: 50
  topologySpread: {defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}
  extenders:
  - urlPrefix: https://extender.example
    filterVerb: filter
    tlsConfig: {certSecretRef: {name: scheduler-tls, key: tls.crt}, keySecretRef: {name: scheduler-tls, key: tls.key}}
  deployment:
    replicas: 3
    logLevel: 0
    priorityClassName: high
    nodeSelector: {pool: system}
    tolerations: [{key: system, operator: Exists}]
    resources: {limits: {memory: 2Gi}}
    affinity: {podAntiAffinity: {}}`

// A change to a revision or a pod template restarts every scheduler when users upgrade.
func TestObjectsMatchGoldenFiles(t *testing.T) {
	for name, spec := range map[string]string{"empty": "{}", "full": fullSpec} {
		t.Run(name, func(t *testing.T) {
			var got []byte
			for _, obj := range settled(t, spec).plan.objects.inOrder() {
				body, err := applyBody(obj)
				must(t, err)
				encoded, err := yaml.Marshal(body)
				must(t, err)
				got = append(append(got, "---\n"...), encoded...)
			}
			golden := filepath.Join("testdata", name+".golden.yaml")
			if *update {
				must(t, os.WriteFile(golden, got, 0o600))
			}
			want, err := os.ReadFile(golden)
			must(t, err)
			if diff := cmp.Diff(string(want), string(got)); diff != "" {
				t.Errorf("if this is meant, run go test ./controllers -update (-want +got):\n%s", diff)
			}
		})
	}
}

func TestOnlyChangesThatPodsNeedRollThem(t *testing.T) {
	base := settled(t, "{}").plan.objects.deployment.Spec.Template
	for spec, wantRoll := range map[string]bool{
		`{deployment: {replicas: 5}}`:                  false,
		`{deployment: {logLevel: 2}}`:                  false,
		`{tuning: {qps: 500}}`:                         false,
		`{deployment: {logLevel: 4}}`:                  true,
		`{deployment: {nodeSelector: {pool: system}}}`: true,
		`{deployment: {podLabels: {}}}`:                false,
		`{deployment: {podLabels: {team: a}}}`:         true,
		`{deployment: {podAnnotations: {team: a}}}`:    true,
		tunedSpec: true,
	} {
		template := settled(t, spec).plan.objects.deployment.Spec.Template
		if rolls := template.Annotations[specHashAnnotation] != base.Annotations[specHashAnnotation]; rolls != wantRoll || cmp.Equal(template, base) == wantRoll {
			t.Errorf("%s: rolls = %t, want %t", spec, rolls, wantRoll)
		}
	}
}

func TestDefaultRequestsFillOnlyGaps(t *testing.T) {
	for given, want := range map[string]string{
		`{}`:                                `{"requests":{"cpu":"100m","memory":"256Mi"}}`,
		`{requests: {memory: 1Gi}}`:         `{"requests":{"cpu":"100m","memory":"1Gi"}}`,
		`{requests: {cpu: 0}}`:              `{"requests":{"cpu":"0","memory":"256Mi"}}`,
		`{limits: {memory: 128Mi}}`:         `{"limits":{"memory":"128Mi"},"requests":{"cpu":"100m"}}`,
		`{limits: {cpu: 1, memory: 128Mi}}`: `{"limits":{"cpu":"1","memory":"128Mi"}}`,
	} {
		pod := settled(t, "{deployment: {resources: "+given+"}}").plan.objects.deployment.Spec.Template.Spec
		if got := string(mustJSON(pod.Containers[0].Resources)); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestGoMemoryLimitFollowsTheContainersLimit(t *testing.T) {
	for given, want := range map[string]string{
		`{}`:                        "",
		`{requests: {memory: 1Gi}}`: "",
		`{limits: {cpu: 1}}`:        "",
		`{limits: {memory: 1G}}`:    "900000000",
		`{limits: {memory: 1.5Gi}}`: "1449551457",
	} {
		var got string
		for _, variable := range settled(t, "{deployment: {resources: "+given+"}}").plan.objects.deployment.Spec.Template.Spec.Containers[0].Env {
			if variable.Name == "GOMEMLIMIT" {
				got = variable.Value
			}
		}
		if got != want {
			t.Errorf("%s: GOMEMLIMIT is %q, want %q", given, got, want)
		}
	}
}

func TestAffinityKeepsTheUsersTerms(t *testing.T) {
	given := &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}}
	got := preferSeparateNodes(given, selectorLabels("packer"))
	if got.NodeAffinity == nil || got.PodAntiAffinity == nil {
		t.Errorf("got %v, want the node affinity and a pod anti-affinity", got)
	}
	if given.PodAntiAffinity != nil {
		t.Error("the spec was changed")
	}
}

func TestSpreadConstraintsWithoutSelectorCountTheProfilesNewPods(t *testing.T) {
	s := settled(t, `{deployment: {topologySpreadConstraints: [
		{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule},
		{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {team: a}}}]}}`)
	given := s.sp.Spec.Deployment.TopologySpreadConstraints
	if given[0].LabelSelector != nil {
		t.Error("the spec was changed")
	}
	deployment := s.plan.objects.deployment.Spec
	first := given[0]
	first.LabelSelector, first.MatchLabelKeys = deployment.Selector, []string{"pod-template-hash"}
	if diff := cmp.Diff([]corev1.TopologySpreadConstraint{first, given[1]}, deployment.Template.Spec.TopologySpreadConstraints); diff != "" {
		t.Errorf("constraints (-want +got):\n%s", diff)
	}
}

func TestCheckOwner(t *testing.T) {
	s := settled(t, "{}")
	want := s.plan.objects.deployment
	owned := func(change func(*metav1.OwnerReference)) []metav1.OwnerReference {
		ref := want.OwnerReferences[0]
		change(&ref)
		return []metav1.OwnerReference{ref}
	}
	for name, tc := range map[string]struct {
		have   metav1.ObjectMeta
		reason string
	}{
		"absent":               {},
		"ours":                 {have: metav1.ObjectMeta{UID: "x", OwnerReferences: want.OwnerReferences}},
		"our labels, no owner": {metav1.ObjectMeta{UID: "x", Labels: want.Labels}, v1alpha1.ReasonNameConflict},
		"another controller's": {
			metav1.ObjectMeta{UID: "x", OwnerReferences: owned(func(r *metav1.OwnerReference) { r.UID, r.APIVersion = "y", "example.com/v1" })},
			v1alpha1.ReasonNameConflict,
		},
		"a deleted namesake's": {
			metav1.ObjectMeta{UID: "x", OwnerReferences: owned(func(r *metav1.OwnerReference) { r.UID = "y" })},
			v1alpha1.ReasonRollingOut,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s.seen.applyErr = checkOwner(s.sp, want, &metav1.PartialObjectMetadata{ObjectMeta: tc.have})
			if tc.reason == "" {
				must(t, s.seen.applyErr)
				return
			}
			got := computeReadyState(s.plan, s.seen)
			wantText(t, got.reason, tc.reason)
			wantText(t, got.message, "Deployment plimsoll-system/scheduler-packer")
		})
	}
}
