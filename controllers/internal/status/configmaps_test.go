package status

import (
	"errors"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/controllers/internal/apply"
)

func TestUnusedConfigMaps(t *testing.T) {
	// Each case starts in a rollout from "old", whose pods a and b are ready, to "stuck", whose pod is not.
	finish := func(s *scene) { s.seen.Deployment.Status.Replicas, s.seen.Deployment.Status.UpdatedReplicas = 2, 2 }
	overQuota := func(t *testing.T, s *scene) {
		s.edit(t, loadSpec)
		s.seen.ApplyErr = apply.BlockedError{ConfigMapQuota: true}
	}
	for name, tc := range map[string]struct {
		arrange func(*testing.T, *scene)
		want    []string
	}{
		"old ReplicaSet is between pods": {func(_ *testing.T, s *scene) { s.seen.pods = nil }, nil},
		"old pods shut down": {func(_ *testing.T, s *scene) {
			finish(s)
			s.seen.pods[0].DeletionTimestamp, s.seen.pods[1].DeletionTimestamp = new(metav1.Now()), new(metav1.Now())
		}, nil},
		"old pods are gone":         {func(_ *testing.T, s *scene) { finish(s); s.seen.pods = nil }, []string{"old"}},
		"edit, stuck pod remains":   {func(t *testing.T, s *scene) { s.roll(t, loadSpec) }, nil},
		"edit, stuck pod is gone":   {func(t *testing.T, s *scene) { s.seen.pods = s.seen.pods[:2]; s.roll(t, loadSpec) }, []string{"stuck"}},
		"edit is over quota":        {overQuota, []string{"stuck"}},
		"over quota, and no pods":   {func(t *testing.T, s *scene) { overQuota(t, s); finish(s); s.seen.pods = nil }, []string{"stuck"}},
		"over quota, and not stuck": {func(t *testing.T, s *scene) { overQuota(t, s); s.addPod("c", corev1.ConditionTrue) }, nil},
		"edit fails otherwise": {func(t *testing.T, s *scene) {
			s.edit(t, loadSpec)
			s.seen.ApplyErr, s.seen.pods = errors.New("timeout"), nil
		}, nil},
		"Deployment is refused after each edit": {func(t *testing.T, s *scene) {
			s.roll(t, loadSpec)
			s.seen.ApplyErr, s.seen.pods, s.seen.Deployment = apply.BlockedError{}, nil, &appsv1.Deployment{}
		}, []string{"stuck"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := settled(t, "{}")
			s.roll(t, tunedSpec)
			names := map[string]string{s.seen.configMaps[0].Name: "old", s.seen.configMaps[1].Name: "stuck"}
			tc.arrange(t, s)
			var got []string
			for _, configMap := range s.seen.UnusedConfigMaps(s.plan, s.sp.Status.Revision) {
				got = append(got, names[configMap.Name])
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("unused = %q, want %q", got, tc.want)
			}
		})
	}
}
