package status

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/controllers/internal/plan"
	"plimsoll.dev/plimsoll/internal/clusterversion"
	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

const (
	misspeltSpec = `{plugins: {score: {disabled: [{name: ImageLocalty}]}}}`
	tunedSpec    = `{plugins: {score: {disabled: [{name: ImageLocality}]}}}`
	loadSpec     = `{plugins: {multiPoint: {enabled: [{name: TargetLoadPacking}]}}}`
)

var (
	testNow     = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	testPlanner = plan.Planner{
		Install: &objects.Installation{Namespace: "plimsoll-system", Image: "plimsoll:test"},
		Cluster: clusterversion.Info{Version: clusterversion.Version{Major: 1, Minor: 37}, APIs: sets.New(featuregates.WatchedAPIs()...)},
	}
)

// scene is a profile, its plan, and what runs for it.
type scene struct {
	sp   *v1alpha1.SchedulerProfile
	plan *plan.Plan
	seen *Observation
}

// settled returns a scene in which the spec is rolled out, and pod "a" leads.
func settled(t *testing.T, spec string) *scene {
	t.Helper()
	s := &scene{sp: &v1alpha1.SchedulerProfile{}}
	s.edit(t, spec)
	if len(s.plan.Errs) > 0 {
		t.Fatal(s.plan.Errs)
	}
	o := s.plan.Objects
	s.seen = &Observation{now: testNow, Facts: Facts{Deployment: o.Deployment.DeepCopy()}, lease: o.Lease.DeepCopy(), configMaps: []corev1.ConfigMap{*o.ConfigMap}}
	s.seen.Deployment.Status = appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 2, ReadyReplicas: 2, AvailableReplicas: 2}
	s.addPod("a", corev1.ConditionTrue)
	s.addPod("b", corev1.ConditionTrue)
	s.lead("a")
	s.sp.Status = *s.status()
	return s
}

// edit changes the spec and nothing that runs.
func (s *scene) edit(t *testing.T, spec string) {
	t.Helper()
	sp, undecodable := plan.Decode(storedProfile(t, "spec: "+spec))
	sp.Status = s.sp.Status
	s.sp, s.plan = sp, testPlanner.Plan(sp, undecodable, "account")
}

// roll changes the spec and starts a rollout. It returns the new pod, which is running but not ready.
func (s *scene) roll(t *testing.T, spec string) *corev1.Pod {
	t.Helper()
	s.edit(t, spec)
	s.seen.Deployment = s.plan.Objects.Deployment.DeepCopy()
	s.seen.Deployment.Status = appsv1.DeploymentStatus{Replicas: 3, UpdatedReplicas: 1, ReadyReplicas: 2, AvailableReplicas: 2}
	s.seen.configMaps = append(s.seen.configMaps, *s.plan.Objects.ConfigMap)
	return s.addPod("new", corev1.ConditionFalse)
}

func (s *scene) addPod(name string, ready corev1.ConditionStatus) *corev1.Pod {
	template := s.seen.Deployment.Spec.Template.DeepCopy()
	pod := corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name, pod.Namespace, pod.UID = name, testPlanner.Install.Namespace, types.UID(name)
	pod.CreationTimestamp = metav1.NewTime(testNow)
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}}
	s.seen.pods = append(s.seen.pods, pod)
	return &s.seen.pods[len(s.seen.pods)-1]
}

func (s *scene) lead(pod string) {
	s.seen.lease.Spec = coordinationv1.LeaseSpec{
		HolderIdentity:       new(leaseannotation.NewIdentity(pod)),
		RenewTime:            new(metav1.NewMicroTime(s.seen.now)),
		LeaseDurationSeconds: new(int32(15)),
	}
}

// wait lets time pass, with pod "a" still leading.
func (s *scene) wait(d time.Duration) {
	s.seen.now = s.seen.now.Add(d)
	s.lead("a")
}

func (s *scene) status() *v1alpha1.SchedulerProfileStatus {
	return New(s.sp, s.plan, s.seen, Nodes{})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

// storedProfile returns profile "packer" with the given top-level fields, as the watch delivers it.
func storedProfile(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte("apiVersion: plimsoll.dev/v1alpha1\nkind: SchedulerProfile\n" +
		"metadata: {name: packer, uid: packer-uid, generation: 2}\n" + fields))
	must(t, err)
	stored := plan.EmptyProfile()
	must(t, stored.UnmarshalJSON(encoded))
	return stored
}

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
