package objects

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/scheduler/profile"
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

func profileOf(t *testing.T, spec string) *v1alpha1.SchedulerProfile {
	t.Helper()
	sp := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: "packer", UID: "packer-uid"}}
	must(t, yaml.UnmarshalStrict([]byte(spec), &sp.Spec))
	return sp
}

func build(t *testing.T, sp *v1alpha1.SchedulerProfile) *Set {
	t.Helper()
	install := &Installation{Namespace: "plimsoll-system", Image: "plimsoll:test"}
	resolved, errs := profile.Resolve(sp.Name, &sp.Spec, profile.Options{Namespace: install.Namespace})
	must(t, errs.ToAggregate())
	return install.ForProfile(sp, &sp.Spec.Deployment, resolved, "account-uid")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A change to a revision or a pod template restarts every scheduler when users upgrade.
func TestObjectsMatchGoldenFiles(t *testing.T) {
	for name, spec := range map[string]string{"empty": "{}", "full": fullSpec} {
		t.Run(name, func(t *testing.T) {
			var got []byte
			for _, obj := range build(t, profileOf(t, spec)).InOrder() {
				body, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
				must(t, err)
				delete(body, "status")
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
				t.Errorf("if this is meant, run this test with -update (-want +got):\n%s", diff)
			}
		})
	}
}

func TestOnlyChangesThatPodsNeedRollThem(t *testing.T) {
	base := build(t, profileOf(t, "{}")).Deployment.Spec.Template
	for spec, wantRoll := range map[string]bool{
		`{deployment: {replicas: 5}}`:                             false,
		`{deployment: {logLevel: 2}}`:                             false,
		`{tuning: {qps: 500}}`:                                    false,
		`{deployment: {logLevel: 4}}`:                             true,
		`{deployment: {nodeSelector: {pool: system}}}`:            true,
		`{deployment: {podLabels: {}}}`:                           false,
		`{deployment: {podLabels: {team: a}}}`:                    true,
		`{deployment: {podAnnotations: {team: a}}}`:               true,
		`{plugins: {score: {disabled: [{name: ImageLocality}]}}}`: true,
	} {
		template := build(t, profileOf(t, spec)).Deployment.Spec.Template
		if rolls := template.Annotations[SpecHashAnnotation] != base.Annotations[SpecHashAnnotation]; rolls != wantRoll || cmp.Equal(template, base) == wantRoll {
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
		pod := build(t, profileOf(t, "{deployment: {resources: "+given+"}}")).Deployment.Spec.Template.Spec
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
		for _, variable := range build(t, profileOf(t, "{deployment: {resources: "+given+"}}")).Deployment.Spec.Template.Spec.Containers[0].Env {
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
	sp := profileOf(t, `{deployment: {topologySpreadConstraints: [
		{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule},
		{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {team: a}}}]}}`)
	deployment, given := build(t, sp).Deployment.Spec, sp.Spec.Deployment.TopologySpreadConstraints
	if given[0].LabelSelector != nil {
		t.Error("the spec was changed")
	}
	first := given[0]
	first.LabelSelector, first.MatchLabelKeys = deployment.Selector, []string{"pod-template-hash"}
	if diff := cmp.Diff([]corev1.TopologySpreadConstraint{first, given[1]}, deployment.Template.Spec.TopologySpreadConstraints); diff != "" {
		t.Errorf("constraints (-want +got):\n%s", diff)
	}
}
