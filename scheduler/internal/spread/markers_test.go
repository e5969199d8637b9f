package spread_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"plimsoll.dev/plimsoll/test/fixture"
)

func avoiding(selector string) fixture.PodOption {
	return func(p *corev1.Pod) {
		p.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{TopologyKey: host, LabelSelector: selecting(constraint{}, selector).LabelSelector},
		}}}
	}
}

// The keys are those with which a scheduler has marked its in-memory pods.
func TestStoredMetadataIsNotTakenForTheSchedulers(t *testing.T) {
	const annotation, label = "plimsoll.dev/spread-defaults", "plimsoll.dev/controller"
	type objects = []runtime.Object
	job, own, labelled := ownedBy("Job", "sum"), having(selecting(hard(zone), "app=web")), labels.Set{label: "mine"}
	onlyB, both := []string{"b"}, []string{"a", "b"}

	for name, tc := range map[string]struct {
		objects objects
		want    []string
	}{
		"an annotated pod keeps its constraints":    {objects{pod("old", web, on("a")), pod("new", web, own, fixture.PodAnnotation(annotation, "false"))}, onlyB},
		"they are not replaced by defaults":         {objects{pod("old", web, on("a")), pod("new", web, job, own, fixture.PodAnnotation(annotation, "true"))}, onlyB},
		"an annotated pod gets defaults":            {objects{pod("old", nil, job, on("a")), pod("new", nil, job, fixture.PodAnnotation(annotation, "false"))}, onlyB},
		"a bare pod keeps its label":                {objects{pod("old", labelled, on("a")), pod("new", nil, avoiding(label+"=mine"))}, onlyB},
		"a controller's pod keeps its label":        {objects{pod("old", labelled, job, on("a")), pod("new", nil, avoiding(label+"=mine"))}, onlyB},
		"a Service selects by the stored label":     {objects{service("mine", labelled), pod("old", labelled, on("a")), pod("new", labelled)}, onlyB},
		"a selector does not see the marker":        {objects{pod("old", nil, job, on("a")), pod("new", nil, avoiding(label))}, both},
		"a label does not join a pod to a workload": {objects{pod("old", labelled, on("a")), pod("new", labelled, job)}, both},
	} {
		t.Run(name, func(t *testing.T) {
			c := startCluster(t, decode(t, profileWith(t, ours, hard(zone))), twoZones(tc.objects...)...)
			if _, got := c.try("new"); !slices.Equal(got, tc.want) {
				t.Errorf("admitted %v, want %v", got, tc.want)
			}
		})
	}
}

// Plugins and extenders see the queued pod.
func TestDefaultsLeaveAPodsAnnotationsAlone(t *testing.T) {
	c := startCluster(t, decode(t, profileWith(t, ours, hard(zone))), twoZones(pod("new", nil, ownedBy("Job", "sum")))...)
	if queued := c.queued("new").Pod; len(queued.Spec.TopologySpreadConstraints) != 1 || len(queued.Annotations) > 0 {
		t.Errorf("the queued pod has the constraints %v and the annotations %v", queued.Spec.TopologySpreadConstraints, queued.Annotations)
	}
}
