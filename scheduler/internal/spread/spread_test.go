package spread_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"plimsoll.dev/plimsoll/scheduler/internal/assemble"
	"plimsoll.dev/plimsoll/scheduler/internal/spread"
)

var web = labels.Set{"app": "web"}

// twoZones adds the nodes "a" and "b", each a zone of its own.
func twoZones(objects ...runtime.Object) []runtime.Object {
	return append(objects, node("a", labels.Set{zone: "a"}), node("b", labels.Set{zone: "b"}))
}

func TestWhichPodsAreSpreadAndCounted(t *testing.T) {
	type objects = []runtime.Object
	job, relaxed := ownedBy("Job", "sum"), hard(zone)
	relaxed.MaxSkew = 9
	v1, v2 := labels.Set{"app": "web", "rev": "1"}, labels.Set{"app": "web", "rev": "2"}

	// In each case "old" runs in zone a, so a constraint that counts it keeps "new" out of a.
	for name, tc := range map[string]struct {
		defaults []constraint
		objects  objects
		spread   bool
	}{
		"a Job's pod":                {[]constraint{hard(zone)}, objects{pod("old", nil, job, on("a")), pod("new", nil, job)}, true},
		"a custom controller's pod":  {[]constraint{hard(zone)}, objects{pod("old", nil, ownedBy("Flock", "x"), on("a")), pod("new", nil, ownedBy("Flock", "x"))}, true},
		"another scheduler's counts": {[]constraint{hard(zone)}, objects{pod("old", nil, job, on("a"), scheduledBy("other")), pod("new", nil, job)}, true},
		"another revision does not count": {[]constraint{hard(zone)},
			objects{service("web", web), pod("old", web, ownedBy("ReplicaSet", "1"), on("a")), pod("new", web, ownedBy("ReplicaSet", "2"))}, false},
		"a DaemonSet's pod, even in a Service": {[]constraint{hard(zone)},
			objects{service("web", web), pod("old", web, ownedBy("DaemonSet", "x"), on("a")), pod("new", web, ownedBy("DaemonSet", "x"))}, false},
		"a bare pod":              {[]constraint{hard(zone)}, objects{pod("old", web, on("a")), pod("new", web)}, false},
		"a bare pod in a Service": {[]constraint{hard(zone)}, objects{service("web", web), pod("old", web, on("a")), pod("new", web)}, true},
		"a bare pod in two Services counts the pods in both": {[]constraint{hard(zone)},
			objects{service("web", web), service("v2", v2), pod("old", v1, on("a")), pod("new", v2)}, false},
		"a Service without a selector":         {[]constraint{hard(zone)}, objects{service("db", nil), pod("old", web, on("a")), pod("new", web)}, false},
		"a pod with constraints of its own":    {[]constraint{hard(zone)}, objects{pod("old", nil, job, on("a")), pod("new", nil, job, having(soft(host)))}, false},
		"labelSelector, a bare pod":            {[]constraint{selecting(hard(zone), "app=web")}, objects{pod("old", v1, job, on("a")), pod("new", v2)}, true},
		"labelSelector that misses it":         {[]constraint{selecting(hard(zone), "app=web")}, objects{pod("old", web, on("a")), pod("older", web, on("a")), pod("new", nil)}, false},
		"matchLabelKeys, the same value":       {[]constraint{keyed(hard(zone), "rev", "absent")}, objects{pod("old", v1, on("a")), pod("new", v1)}, true},
		"matchLabelKeys, another value":        {[]constraint{keyed(hard(zone), "rev")}, objects{pod("old", v1, on("a")), pod("new", v2)}, false},
		"matchLabelKeys, none carried":         {[]constraint{keyed(hard(zone), "rev")}, objects{pod("old", web, job, on("a")), pod("new", web, job)}, false},
		"both, another value":                  {[]constraint{keyed(selecting(hard(zone), "app=web"), "rev")}, objects{pod("old", v1, on("a")), pod("new", v2)}, false},
		"both, no key carried":                 {[]constraint{keyed(selecting(hard(zone), "app=web"), "rev")}, objects{pod("old", v1, on("a")), pod("new", web)}, true},
		"the first that applies wins":          {[]constraint{selecting(relaxed, "app=web"), hard(zone)}, objects{pod("old", web, job, on("a")), pod("new", web, job)}, false},
		"the next applies to the others":       {[]constraint{selecting(relaxed, "app=db"), hard(zone)}, objects{pod("old", web, job, on("a")), pod("new", web, job)}, true},
		"a Service's rule can win":             {[]constraint{relaxed, selecting(hard(zone), "app=web")}, objects{service("web", web), pod("old", web, on("a")), pod("new", web)}, false},
		"a Service's rule that does not apply": {[]constraint{relaxed, selecting(hard(zone), "app=web")}, objects{pod("old", web, on("a")), pod("new", web)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			want := []string{"a", "b"}
			if tc.spread {
				want = []string{"b"}
			}
			c := startCluster(t, decode(t, profileWith(t, ours, tc.defaults...)), twoZones(tc.objects...)...)
			if _, got := c.try("new"); !slices.Equal(got, want) {
				t.Errorf("admitted %v, want %v", got, want)
			}
		})
	}
}

func TestEachProfileHasItsOwnDefaults(t *testing.T) {
	job := ownedBy("Job", "sum")
	profiles := decode(t, profileWith(t, ours, hard(zone)), profileWith(t, "none"), configv1.KubeSchedulerProfile{SchedulerName: new("upstream")})
	c := startCluster(t, profiles, twoZones(pod("old", nil, job, on("a")),
		pod(ours, nil, job), pod("none", nil, job, scheduledBy("none")), pod("upstream", nil, job, scheduledBy("upstream")))...)

	for name, want := range map[string][]string{ours: {"b"}, "none": {"a", "b"}, "upstream": {"a", "b"}} {
		if _, got := c.try(name); !slices.Equal(got, want) {
			t.Errorf("profile %s admitted %v, want %v", name, got, want)
		}
	}
}

func TestAnAbsentSoftKeyLeavesTheOthersOn(t *testing.T) {
	job := ownedBy("Job", "sum")
	for name, defaults := range map[string][]constraint{
		"no node has the key":   {soft(zone), soft(host)},
		"no node has both keys": {soft(host), soft("rack"), soft("row")},
	} {
		t.Run(name, func(t *testing.T) {
			// Were spreading off, every node would score alike and the first would win.
			c := startCluster(t, decode(t, profileWith(t, ours, defaults...)),
				node("a", labels.Set{"rack": "1"}), node("b", labels.Set{"row": "1"}), node("c", labels.Set{"rack": "1"}),
				pod("on-a", nil, job, on("a")), pod("on-b", nil, job, on("b")), pod("new", nil, job))
			for range 20 {
				if chosen, _ := c.try("new"); chosen != "c" {
					t.Fatalf("chose %s, want c, the only node without a pod of the Job", chosen)
				}
			}
		})
	}
}

func TestOnlyPodsWithoutDefaultsAreBatched(t *testing.T) {
	c := startCluster(t, decode(t, profileWith(t, ours, hard(zone))), twoZones(pod("spread", nil, ownedBy("Job", "sum")), pod("bare", nil))...)
	if signature := c.queued("spread").PodSignature; signature != nil {
		t.Errorf("a pod with a default constraint has the signature %s, so it would reuse a stale ranking", signature)
	}
	if c.queued("bare").PodSignature == nil {
		t.Error("a pod that no default applies to has no signature, so it cannot be batched")
	}
}

func TestTheInformerDropsManagedFieldsAndForgedLabels(t *testing.T) {
	owned := pod("owned", web, ownedBy("Job", "sum"))
	owned.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubectl"}}
	profiles := decode(t, profileWith(t, ours, hard(zone)))
	owned = startCluster(t, profiles, owned).queued("owned").Pod.DeepCopy()
	if owned.ManagedFields != nil {
		t.Errorf("kept %v", owned.ManagedFields)
	}

	once, orphan := owned.DeepCopy(), pod("orphan", owned.Labels)
	for _, p := range []*corev1.Pod{owned, orphan} {
		spread.PodTransform(profiles)(p)
	}
	if diff := cmp.Diff(once, owned); diff != "" {
		t.Errorf("a second pass changed the pod:\n%s", diff)
	}
	if !labels.Equals(orphan.Labels, web) {
		t.Errorf("a bare pod has the labels %v, want %v", orphan.Labels, web)
	}
}

func TestSettingReadsBackWhatPluginConfigWrote(t *testing.T) {
	full := keyed(selecting(hard(zone), "app=web,tier in (a,b)"), "rev")
	full.MinDomains, full.NodeTaintsPolicy, full.NodeAffinityPolicy = new(int32(3)), new(corev1.NodeInclusionPolicyHonor), new(corev1.NodeInclusionPolicyIgnore)
	for _, want := range [][]constraint{nil, {full, soft(host)}} {
		got, err := spread.Setting.Read(&decode(t, profileWith(t, ours, want...))[0])
		must(t, err)
		if diff := cmp.Diff(want, got.DefaultConstraints); diff != "" {
			t.Error(diff)
		}
	}
}

func TestInstallRefusesABadConfigurationFile(t *testing.T) {
	const valid = `{"defaultConstraints":[{"maxSkew":1,"topologyKey":"zone","whenUnsatisfiable":"ScheduleAnyway"}]}`
	for want, raw := range map[string]string{
		"has no args":                   "",
		`unknown field "constraints"`:   `{"constraints":[]}`,
		"defaultConstraints[0].maxSkew": strings.Replace(valid, "1", "0", 1),
		"defaultingType: List":          valid,
	} {
		t.Run(want, func(t *testing.T) {
			entry := configv1.PluginConfig{Name: string(spread.Setting)}
			if raw != "" {
				entry.Args.Raw = []byte(raw)
			}
			profiles := decode(t, configv1.KubeSchedulerProfile{SchedulerName: new(ours), PluginConfig: []configv1.PluginConfig{entry}})
			if _, err := newCluster(t, assemble.New, profiles); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		})
	}
}
