package guard

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"plimsoll.dev/plimsoll/controllers/internal/objects"
	"plimsoll.dev/plimsoll/internal/schedulerpod"
)

func guardPod(t *testing.T, schedulerDefaults, settings string) corev1.PodTemplateSpec {
	t.Helper()
	d := deployer{install: &objects.Installation{Namespace: "plimsoll-system", Image: "plimsoll:test"}}
	var err error
	d.install.Defaults, err = schedulerpod.ParseDefaults(schedulerDefaults)
	must(t, err)
	d.Settings, err = ParseSettings(settings)
	must(t, err)
	return d.newPodTemplate()
}

func TestGuardRunsWhereSchedulersDoUnlessItHasSettings(t *testing.T) {
	const defaults = `{nodeSelector: {pool: infra}, tolerations: [{key: infra, operator: Exists}], podLabels: {team: a}, priorityClassName: high}`
	pod := guardPod(t, defaults, "")
	if pod.Spec.NodeSelector["pool"] != "infra" || len(pod.Spec.Tolerations) != 1 || pod.Labels["team"] != "a" || pod.Spec.PriorityClassName != "high" {
		t.Errorf("the guard's pod lacks one of %s: %+v", defaults, pod)
	}

	pod = guardPod(t, defaults, `{nodeSelector: {role: guard}, podLabels: {team: b}, priorityClassName: higher, resources: {limits: {memory: 2Gi}},
		hostNetwork: true, ports: {webhook: 10250}, extraArgs: [--v=2], extraEnv: [{name: GOMEMLIMIT, value: 1GiB}]}`)
	container := pod.Spec.Containers[0]
	if want := map[string]string{"role": "guard", corev1.LabelOSStable: "linux"}; !maps.Equal(pod.Spec.NodeSelector, want) {
		t.Errorf("the node selector is %v, want %v", pod.Spec.NodeSelector, want)
	}
	if pod.Labels["team"] != "b" || pod.Spec.PriorityClassName != "higher" || !pod.Spec.HostNetwork || container.Resources.Limits.Memory().String() != "2Gi" {
		t.Errorf("the guard's pod lacks one of its settings: %+v", pod)
	}
	wantText(t, fmt.Sprint(container.Args, container.Ports), "--webhook-port=10250", "--v=0 --v=2]", "{webhook 0 10250")
	if env := slices.DeleteFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name != "GOMEMLIMIT" }); len(env) != 1 || env[0].Value != "1GiB" {
		t.Errorf("GOMEMLIMIT is %v, want only the user's", env)
	}
}

func TestWrongGuardSettingsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{hostnetwork: true}`:                    `bindingGuard.hostnetwork: Forbidden: keys are case-sensitive; write "hostNetwork"`,
		`{ports: {webhook: 0}}`:                  "bindingGuard.ports.webhook: Invalid value: 0: must be between 1 and 65535",
		`{ports: {health: 9443}}`:                "bindingGuard.ports.health: Invalid value: 9443: this is the webhook port too",
		`{replicas: 0}`:                          "to turn the guard off, set its mode to Never",
		`{podLabels: {plimsoll.dev/guard-x: a}}`: "are Plimsoll's own",
		`{tolerations: [{operator: Sometimes}]}`: "bindingGuard.tolerations[0].operator",
		`{ports: `:                               "write YAML or JSON",
	} {
		_, err := ParseSettings(text)
		wantText(t, fmt.Sprint(err), want)
	}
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
