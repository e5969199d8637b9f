package objects

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestSchedulersFollowTheOperatorsImage(t *testing.T) {
	for name, test := range map[string]struct{ container, related, installed, want string }{
		"as installed":               {container: "a", related: "a", installed: "a", want: "a"},
		"only the container changed": {container: "b", related: "a", installed: "a", want: "b"},
		"only the variable changed":  {container: "a", related: "b", installed: "a", want: "b"},
		"both changed":               {container: "b", related: "b", installed: "a", want: "b"},
		"hand-written manifests":     {container: "a", related: "b", want: "b"},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &corev1.Pod{Spec: corev1.PodSpec{
				Containers:       []corev1.Container{{Name: "sidecar", Image: "proxy"}, {Name: operatorContainer, Image: test.container}},
				ImagePullSecrets: []corev1.LocalObjectReference{{Name: "registry"}},
			}}
			got := Installation{Image: test.related}
			got.Inherit(pod, test.installed)
			if got.Image != test.want || !slices.Equal(got.pullSecrets, pod.Spec.ImagePullSecrets) {
				t.Errorf("got %+v, want image %s and the pod's pull secret", got, test.want)
			}
		})
	}
}
