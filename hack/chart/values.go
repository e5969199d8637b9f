package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// accountValues has, for each service account, the value with its annotations.
var accountValues = map[string]string{
	"plimsoll-operator":  value("serviceAccount", "annotations"),
	"plimsoll-scheduler": value("schedulerServiceAccount", "annotations"),
	"plimsoll-guard":     value("bindingGuard", "serviceAccount", "annotations"),
}

// addValues connects the object's fields to the chart's values. A component's values are under its toggle.
func (t *template) addValues(toggle string) {
	var labels, annotations string
	if toggle == "monitoring" {
		labels = value(toggle, "labels")
	}
	switch name := t.object.GetName(); t.object.GetKind() {
	case "CustomResourceDefinition":
		// In crds/ it would never be upgraded, and deleting it would delete every profile.
		annotations = `(dict "helm.sh/resource-policy" "keep")`
	case "ServiceAccount":
		annotations = accountValues[name]
	case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
		annotations = caInjection(name)
	case "MutatingAdmissionPolicy":
		if toggle == "routing" {
			t.addRoutingValues()
		}
	case "MutatingAdmissionPolicyBinding":
		if name == "plimsoll-routing-default" {
			t.child(t.object.Object, "spec")["paramRef"] = t.mark(
				"{{- with "+value("routing", "defaultProfile")+" }}", "paramRef: {name: {{ quote . }}, parameterNotFoundAction: Allow}", "{{- end }}")
		}
	case "Deployment":
		t.addOperatorValues()
	case "Service":
		if name == "plimsoll-webhook" {
			t.setPort(t.item(t.child(t.object.Object, "spec"), "ports", "webhook"), "targetPort")
		}
	}
	t.addMetadata(t.object.Object, labels, annotations)
}

// addMetadata gives an object or a pod template the common labels and annotations, then its own, and then
// those of the two expressions, which may be empty.
func (t *template) addMetadata(object map[string]any, labels, annotations string) {
	metadata := t.child(object, "metadata")
	for field, more := range map[string]string{"labels": labels, "annotations": annotations} {
		arguments := []string{"$"}
		if own, _ := metadata[field].(map[string]any); len(own) > 0 {
			arguments = append(arguments, dict(own))
		}
		if more != "" {
			arguments = append(arguments, more)
		}
		include := fmt.Sprintf(`include "plimsoll.%s" (list %s)`, field, strings.Join(arguments, " "))
		metadata[field] = t.mark("{{- with "+include+" }}", field+": {{ . }}", "{{- end }}")
	}
}

func dict(entries map[string]any) string {
	words := []string{"dict"}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		words = append(words, fmt.Sprintf("%q %q", key, entries[key]))
	}
	return "(" + strings.Join(words, " ") + ")"
}

func (t *template) addOperatorValues() {
	spec := t.child(t.object.Object, "spec")
	t.set(spec, "replicas", ".Values.replicas")
	// On the host's network, an extra pod would need a node of its own for its ports.
	spec["strategy"] = t.mark("{{- if .Values.hostNetwork }}", "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}", "{{- end }}")
	t.addMetadata(t.child(spec, "template"), value("podLabels"), value("podAnnotations"))

	pod := t.child(spec, "template", "spec")
	for _, field := range []string{"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "imagePullSecrets", "hostNetwork"} {
		t.setOptional(pod, field, value(field))
	}
	t.set(pod, "priorityClassName", fmt.Sprintf(".Values.priorityClassName | default %q | quote", pod["priorityClassName"]))

	container := t.item(pod, "containers", "operator")
	t.set(container, "imagePullPolicy", fmt.Sprintf(".Values.image.pullPolicy | default %q", container["imagePullPolicy"]))
	t.setOptional(container, "resources", ".Values.resources")
	for _, port := range t.items(container, "ports") {
		t.setPort(port, "containerPort")
	}
	t.appendItems(container, "args", "{{- range $name, $port := .Values.ports }}", "- --{{ $name }}-port={{ $port }}", "{{- end }}")
	t.appendItems(container, "args", "{{- range $gate, $on := .Values.featureGates }}", "- --feature-gates={{ $gate }}={{ $on }}", "{{- end }}")
	for _, variable := range [][2]string{{"SCHEDULER_DEFAULTS", "schedulerDefaults"}, {"BINDING_GUARD", "guardMode"}, {"BINDING_GUARD_SETTINGS", "guardSettings"}} {
		t.appendItems(container, "env", `{{- with include "plimsoll.`+variable[1]+`" $ }}`, "- name: "+variable[0], "  value: {{ toJson . }}", "{{- end }}")
	}
	t.mountCertificate(pod, container)
	// These come last, so that they win.
	t.appendItems(container, "args", "{{- range .Values.extraArgs }}", "- {{ toJson . }}", "{{- end }}")
	t.appendItems(container, "env", "{{- range .Values.extraEnv }}", "- {{ toJson . }}", "{{- end }}")
}

// setPort lets the value "ports" change a named port.
func (t *template) setPort(fields map[string]any, field string) {
	port, _ := fields[field].(int64)
	t.set(fields, field, fmt.Sprintf("%s | default %d", value("ports", fmt.Sprint(fields["name"])), port))
}

// addRoutingValues replaces the list in the policy's condition. A list of strings in JSON is one in CEL too.
func (t *template) addRoutingValues() {
	condition := t.item(t.child(t.object.Object, "spec"), "matchConditions", "names-no-other-scheduler")
	test, names, found := strings.Cut(fmt.Sprint(condition["expression"]), " in ")
	if !found {
		t.fail(fmt.Errorf("the chart's values expect a list of scheduler names in %q", test))
	}
	t.set(condition, "expression", fmt.Sprintf("%s | default (fromJsonArray %q) | toJson | print %q | toJson",
		value("routing", "replacedSchedulerNames"), names, test+" in "))
}
