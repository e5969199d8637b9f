package apply

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
)

func TestContains(t *testing.T) {
	want := objectsOf(t, `{deployment: {replicas: 3, nodeSelector: {pool: system}, tolerations: [{key: system, operator: Exists}], resources: {limits: {memory: 2Gi}}, affinity: {podAntiAffinity: {}}}}`, "").Deployment
	for name, tc := range map[string]struct {
		edit    func(*appsv1.Deployment)
		matches bool
	}{
		"as stored":     {func(*appsv1.Deployment) {}, true},
		"extra label":   {func(d *appsv1.Deployment) { d.Labels["team"] = "platform" }, true},
		"scaled to 0":   {func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) }, false},
		"other image":   {func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "other" }, false},
		"probe removed": {func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].ReadinessProbe = nil }, false},
		"label removed": {func(d *appsv1.Deployment) { delete(d.Labels, "plimsoll.dev/profile") }, false},
		"made writable": {func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem = new(false)
		}, false},
	} {
		have := want.DeepCopy()
		have.TypeMeta, have.UID, have.Status.Replicas = metav1.TypeMeta{}, "x", 3
		appsdefaults.SetObjectDefaults_Deployment(have)
		tc.edit(have)
		if got := contains(have, want); got != tc.matches {
			t.Errorf("%s: contains = %t, want %t", name, got, tc.matches)
		}
	}
}

func TestTakeOverEdits(t *testing.T) {
	restart := entry("kubectl-rollout", "Update", `{"f:spec":{"f:template":{"f:metadata":{"f:annotations":{"f:restartedAt":{}}}}}}`)
	want := []metav1.ManagedFieldsEntry{
		entry("kubectl", "Update", `{"f:metadata":{"f:labels":{"f:team":{}}}}`),
		entry(objects.OperatorName, "Apply", `{"f:spec":{"f:paused":{},"f:replicas":{}}}`),
		restart,
	}
	edited := managed(
		entry("kubectl", "Update", `{"f:metadata":{"f:labels":{"f:team":{}}},"f:spec":{"f:paused":{}}}`),
		entry(objects.OperatorName, "Apply", `{"f:spec":{"f:replicas":{}}}`),
		restart,
	)
	got := edited.takeOverEdits()
	if diff := cmp.Diff(want, got); diff != "" || edited.edits.Empty() {
		t.Errorf("found the edits %v\n%s", edited.edits, diff)
	}
	if edits := managed(got...).edits; !edits.Empty() {
		t.Errorf("a second time, there are the edits %v", edits)
	}
}

func TestCommonMetadataIsOnEveryObjectUntilItIsRemoved(t *testing.T) {
	stored := objectsOf(t, "{}", `{commonLabels: {team: a}, commonAnnotations: {owner: b}, podLabels: {mesh: c}}`)
	for _, obj := range stored.InOrder() {
		if labels := obj.GetLabels(); labels["team"] != "a" || obj.GetAnnotations()["owner"] != "b" || labels["mesh"] != "" {
			t.Errorf("%s has labels %v and annotations %v", describe(obj), labels, obj.GetAnnotations())
		}
	}
	plain := objectsOf(t, "{}", "")
	if diff := cmp.Diff(plain.Deployment.Spec.Selector, stored.Deployment.Spec.Selector); diff != "" {
		t.Errorf("the selector, which is immutable, has changed:\n%s", diff)
	}

	for _, fewer := range []string{``, `{commonLabels: {team: a}}`, `{commonLabels: {team: ""}, commonAnnotations: {owner: b}}`} {
		for i, want := range objectsOf(t, "{}", fewer).InOrder() {
			if contains(stored.InOrder()[i], want) {
				t.Errorf("%s would not be applied again for the defaults %q", describe(want), fewer)
			}
		}
	}
}
