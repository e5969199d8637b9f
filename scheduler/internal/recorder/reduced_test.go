package recorder_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/test/fixture"
)

// The test compares whole annotations, so that any new field has to be judged for what it reveals.
func TestTheDefaultRecordHasNoOtherNodeAndNoAbsoluteScore(t *testing.T) {
	const scored = `"method":"Scored","nodes":{"total":4,"examined":4,"feasible":3},"node":"half","differences":{"NodeResourcesFit":50}`
	extender := fmt.Sprintf("extenders: [{urlPrefix: %q, prioritizeVerb: score, weight: 2, nodeCacheCapable: true}]", serveExtender(t, nil))
	for name, tc := range map[string]struct {
		spec string
		pod  *corev1.Pod
		want string
	}{
		"scored":                    {"", pod("new", "1"), scored},
		"nominated to another node": {"", pod("new", "1", nominated("full")), scored},
		"nominated":                 {"", pod("new", "1", nominated("empty")), `"method":"Nominated","nodes":{"total":4,"examined":1,"feasible":1},"node":"empty"`},
		"scored by an extender": {extender, pod("new", "1"),
			`"method":"Scored","nodes":{"total":4,"examined":4,"feasible":3},"node":"empty","differences":{"NodeResourcesFit":-100,"extenders[0]":180}`},
	} {
		t.Run(name, func(t *testing.T) {
			onBothPaths(t, func(t *testing.T, start starter) {
				expectAnnotation(t, start(packingPlugins+tc.spec, unevenNodes()...).bind(tc.pod), tc.want)
			})
		})
	}
	t.Run("tied", func(t *testing.T) {
		onBothPaths(t, func(t *testing.T, start starter) {
			binding := start(packingPlugins, fixture.Node("a"), fixture.Node("b")).bind(pod("new", "1"))
			expectAnnotation(t, binding, fmt.Sprintf(`"method":"Scored","nodes":{"total":2,"examined":2,"feasible":2},"node":%q,"tied":2`, binding.Target.Name))
		})
	})
}

func expectAnnotation(t *testing.T, binding *corev1.Binding, decision string) {
	t.Helper()
	want := fmt.Sprintf(`{"podUID":%q,"profile":%q,"revision":%q,%s}`, binding.UID, ours, revision, decision)
	if got := binding.Annotations[placement.Annotation]; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
