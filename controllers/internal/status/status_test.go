package status

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/internal/leaseannotation"
)

func TestStatusStandsStillAtRest(t *testing.T) {
	s := settled(t, fullSpec)
	s.wait(time.Hour)
	if diff := cmp.Diff(&s.sp.Status, s.status()); diff != "" {
		t.Error(diff)
	}
	if got := s.seen.StaleAfter(); got != 15*time.Second {
		t.Errorf("looks again after %v, want when the lease expires", got)
	}
}

func TestStatusDescribesTheLeaseHolder(t *testing.T) {
	s := settled(t, "{}")
	old := s.sp.Status
	check := func(when, revision string, plugins v1alpha1.EffectivePlugins) {
		t.Helper()
		got := s.status()
		if diff := cmp.Diff(plugins, got.EffectivePlugins); diff != "" || got.Revision != revision || got.KubeVersion != "1.37" {
			t.Errorf("%s: revision %q as %q, want %q\n%s", when, got.Revision, got.KubeVersion, revision, diff)
		}
	}
	s.roll(t, tunedSpec)
	s.lead("nobody")
	check("between leaders", old.Revision, old.EffectivePlugins)

	s.lead("new")
	check("with a new leader", s.plan.Resolved.Revision, s.plan.Resolved.Plugins)

	s.sp.Status = *s.status()
	s.lead("b")
	check("with an old leader again", old.Revision, old.EffectivePlugins)
}

func TestNodesScoredDescribesTheLeaseHolder(t *testing.T) {
	s := settled(t, "{}")
	s.roll(t, "{percentageOfNodesToScore: 100}")
	for leader, want := range map[string]string{"a": "500/5000", "nobody": "500/5000", "new": "5000/5000"} {
		s.lead(leader)
		if got := New(s.sp, s.plan, s.seen, Nodes{Total: 5000}).Summary.NodesScored; got != want {
			t.Errorf("while %s leads: %s, want %s", leader, got, want)
		}
	}
}

func TestInvalidSpecKeepsTheLastValidOne(t *testing.T) {
	s := settled(t, tunedSpec)
	before, owned := s.sp.Status, s.plan.Objects
	for _, spec := range []string{misspeltSpec, `{deployment: {resources: {requests: {cpu: "1e-999999999"}}}}`} {
		s.edit(t, spec)
		s.sp.Status = *s.status()
		if !cmp.Equal(before.LastValidSpec, s.sp.Status.LastValidSpec) || s.sp.Status.Revision != before.Revision {
			t.Errorf("%s: status has lost the last valid spec: %+v", spec, s.sp.Status)
		}
		if diff := cmp.Diff(owned.InOrder(), s.plan.Objects.InOrder()); diff != "" {
			t.Errorf("%s: %s", spec, diff)
		}
	}
}

func TestSpecThatNeverRanIsNotFallenBackOn(t *testing.T) {
	s := settled(t, "{}")
	running := s.plan.Resolved.Revision
	s.roll(t, tunedSpec)
	s.sp.Status = *s.status()
	stuck := *s

	s.edit(t, misspeltSpec)
	if got := s.plan.Resolved.Revision; got != running {
		t.Errorf("an invalid spec falls back on revision %s, want %s, which runs", got, running)
	}
	stuck.lead("new")
	if diff := cmp.Diff(&stuck.sp.Spec, stuck.status().LastValidSpec); diff != "" {
		t.Errorf("once the new spec leads, lastValidSpec (-want +got):\n%s", diff)
	}
}

func TestLoadMetricsCondition(t *testing.T) {
	failing := &leaseannotation.LoadMetrics{Reason: v1alpha1.ReasonSourceFailed, Message: "connection refused"}
	for name, tc := range map[string]struct {
		spec, leader string
		load         *leaseannotation.LoadMetrics
		want         string
	}{
		"partial":            {loadSpec, "a", &leaseannotation.LoadMetrics{Available: true, Reason: "MetricsPartial", Message: "48 of 50"}, "True MetricsPartial 48 of 50"},
		"failing":            {loadSpec, "a", failing, "False SourceFailed connection refused"},
		"no annotation":      {loadSpec, "a", nil, "Unknown NotReported"},
		"garbled annotation": {loadSpec, "a", &leaseannotation.LoadMetrics{Reason: "not a reason"}, "Unknown NotReported"},
		"no leader":          {loadSpec, "gone", failing, "Unknown NotReported"},
		"plugin removed":     {"{}", "a", nil, "absent"},
		"but still run":      {"{}", "a", failing, "False SourceFailed"},
	} {
		t.Run(name, func(t *testing.T) {
			s := settled(t, loadSpec)
			s.edit(t, tc.spec)
			s.lead(tc.leader)
			ready := meta.IsStatusConditionTrue(s.status().Conditions, v1alpha1.ConditionReady)
			must(t, leaseannotation.SetLoadMetrics(s.seen.lease, tc.load))

			got, conditions := "absent", s.status().Conditions
			if c := meta.FindStatusCondition(conditions, v1alpha1.ConditionLoadMetricsAvailable); c != nil {
				got = fmt.Sprint(c.Status, " ", c.Reason, " ", c.Message)
			}
			wantText(t, got, tc.want)
			if meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady) != ready {
				t.Error("the annotation changed Ready")
			}
			column := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady).Message
			if strings.HasSuffix(column, ", but without load metrics: connection refused") != strings.HasPrefix(tc.want, "False") {
				t.Errorf("the STATUS column is %q", column)
			}
		})
	}
}

func TestNewerClusterGetsAWarning(t *testing.T) {
	s := settled(t, "{}")
	s.plan.Cluster.Minor = 38
	status := s.status()
	if len(status.Warnings) != 1 || !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) {
		t.Fatalf("got %+v, want Ready with one warning", status)
	}
	wantText(t, fmt.Sprint(status.Warnings[0]), "NewerKubeVersion", "runs Kubernetes 1.38, but schedulers behave as 1.37")
}

func TestStatusFitsTheSchema(t *testing.T) {
	huge := "place " + strings.Repeat("é", 40000) + " advice"
	s := settled(t, loadSpec)
	s.plan.Errs = slices.Repeat(field.ErrorList{field.Invalid(field.NewPath("spec"), huge, "fix it")}, 1000)
	s.plan.Resolved.Warnings = slices.Repeat([]v1alpha1.Warning{{Reason: "NoEffect", Field: huge, Message: huge}}, 1000)
	must(t, leaseannotation.SetLoadMetrics(s.seen.lease, &leaseannotation.LoadMetrics{Reason: v1alpha1.ReasonSourceFailed, Message: huge}))
	status := s.status()

	encoded, err := runtime.DefaultUnstructuredConverter.ToUnstructured(status)
	must(t, err)
	must(t, validate.AgainstSchema(statusSchema(t), encoded, strfmt.Default))
	wantText(t, meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled).Message, `advice": fix it`, "975 more")
	wantText(t, status.Warnings[maxWarnings-1].Message, "place", "advice", "872 more")
	for _, e := range statusEvents(&s.sp.Status, status) {
		if len(e.note) > 1024 || !utf8.ValidString(e.note) {
			t.Fatalf("an event's note has %d bytes, or a broken character", len(e.note))
		}
	}
}

func statusSchema(t *testing.T) *spec.Schema {
	t.Helper()
	manifest, err := os.ReadFile("../../../config/crd/bases/plimsoll.dev_schedulerprofiles.yaml")
	must(t, err)
	var crd apiextensionsv1.CustomResourceDefinition
	must(t, yaml.Unmarshal(manifest, &crd))
	var schema spec.Schema
	encoded, err := json.Marshal(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"])
	must(t, errors.Join(err, schema.UnmarshalJSON(encoded)))
	return &schema
}

func TestEventsTellOnlyNews(t *testing.T) {
	s := settled(t, "{}")
	step := func(keyMissing string, want ...string) {
		t.Helper()
		status := New(s.sp, s.plan, s.seen, Nodes{Warnings: []v1alpha1.Warning{
			{Reason: v1alpha1.WarningTopologyKeyMissing, Field: "spec.topologySpread", Message: keyMissing},
		}})
		var got []string
		for _, e := range statusEvents(&s.sp.Status, status) {
			got = append(got, e.kind+" "+e.reason)
		}
		if !slices.Equal(got, want) {
			t.Errorf("events = %q, want %q", got, want)
		}
		s.sp.Status = *status
	}
	step("1 node lacks it", "Warning TopologyKeyMissing")
	step("2 nodes lack it")
	s.edit(t, misspeltSpec)
	step("2 nodes lack it", "Warning InvalidSpec")
	step("2 nodes lack it")
	s.edit(t, "{}")
	step("2 nodes lack it", "Normal Scheduling")
}

func TestStatusHasTheLeadersReport(t *testing.T) {
	s := settled(t, "{}")
	s.sp.Spec.Rebalancing = &v1alpha1.Rebalancing{}
	step := func(when string, report leaseannotation.Report, want string) {
		t.Helper()
		must(t, leaseannotation.SetReport(s.seen.lease, report))
		s.sp.Status = *s.status()
		got := fmt.Sprintf("%s, %d in use", s.sp.Status.Version, ptr.Deref(s.sp.Status.Nodes.InUse, -1))
		if rebalancing := s.sp.Status.Rebalancing; rebalancing != nil {
			got += fmt.Sprintf(", %d evictions", rebalancing.Evictions)
		}
		if got != want {
			t.Errorf("%s: status has %q, want %q", when, got, want)
		}
	}
	step("at first", leaseannotation.Report{Version: "v1"}, "v1, -1 in use")
	step("once counted", leaseannotation.Report{Version: "v1", NodesInUse: new(int32(7)), Rebalancing: &v1alpha1.RebalancingStatus{Evictions: 3}}, "v1, 7 in use, 3 evictions")
	s.lead("nobody")
	step("between leaders", leaseannotation.Report{}, "v1, 7 in use, 3 evictions")
	s.lead("b")
	step("with a new leader", leaseannotation.Report{Version: "v2"}, "v2, 7 in use, 3 evictions")
	s.edit(t, "{}")
	step("without rebalancing", leaseannotation.Report{Version: "v2", NodesInUse: new(int32(0))}, "v2, 0 in use")
}
