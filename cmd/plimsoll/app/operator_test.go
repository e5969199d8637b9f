package app

import "testing"

func TestOperatorRefusesWrongFlags(t *testing.T) {
	t.Setenv("KUBECONFIG", "") // Were a flag let through, there must be no cluster to reach.
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for flag, want := range map[string]string{
		"--scheduler-image=":                    "no image for the schedulers",
		"--namespace=":                          "name the operator's namespace",
		"--bind-address=$(POD_IP)":              `--bind-address "$(POD_IP)" is not an IP address`,
		"--bind-address=":                       "is not an IP address",
		"--health-port=65536":                   "--health-port 65536 is not a port; use 1 to 65535",
		"--metrics-port=0":                      "--metrics-port 0 is not a port",
		"--webhook-port=-1":                     "--webhook-port -1 is not a port",
		"--node-status-interval=-1s":            "use 0 or more",
		"--feature-gates=GenericWorkloads=true": `did you mean "GenericWorkload"?`,
		"--scheduler-defaults=team=platform":    "$SCHEDULER_DEFAULTS or --scheduler-defaults: schedulerDefaults",
		"--binding-guard=false":                 `$BINDING_GUARD or --binding-guard: no mode "false"; use Auto, Always or Never`,
		"--binding-guard-settings=on":           "$BINDING_GUARD_SETTINGS or --binding-guard-settings: bindingGuard",
		"--kube-version-settle=0":               "use 1s or more",
	} {
		t.Run(flag, func(t *testing.T) {
			typed(t, "plimsoll operator --scheduler-image=plimsoll "+flag, "").expect(t, exitUsage, "", want)
		})
	}
}

func TestGuardRefusesWrongFlags(t *testing.T) {
	t.Setenv("KUBECONFIG", "")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	typed(t, "plimsoll guard", "").expect(t, exitUsage, "", "set --webhook-cert-dir to a folder with tls.crt, tls.key and path-secret")
	typed(t, "plimsoll guard --webhook-cert-dir=tls --webhook-port=0", "").expect(t, exitUsage, "", "--webhook-port 0 is not a port")
	t.Setenv("POD_NAME", "")
	typed(t, "plimsoll guard --webhook-cert-dir=tls", "").expect(t, exitUsage, "", "set $POD_NAMESPACE and $POD_NAME")
	t.Setenv("POD_NAME", "guard")
	t.Setenv("POD_NAMESPACE", "system")
	typed(t, "plimsoll guard --webhook-cert-dir=tls", "").expect(t, exitFailure, "", "run the guard in a pod, or set $KUBECONFIG")
}
