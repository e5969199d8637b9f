package spread

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// AdmittedAnnotation lists the constraints that the policy in config/components/spread-admission has written on a pod.
const AdmittedAnnotation = "plimsoll.dev/spread-defaults"

// DropAdmitted removes the defaults that were written on a pod at admission, which are there for node autoscalers.
// The pod then gets the profile's current defaults like any other.
//
// Constraints that differ from the annotation's list are the pod's own: a webhook, or the author of a copied pod, has changed them.
func DropAdmitted(pod *corev1.Pod) {
	admitted, ok := pod.Annotations[AdmittedAnnotation]
	if !ok {
		return
	}
	var stored []string
	for _, c := range pod.Spec.TopologySpreadConstraints {
		stored = append(stored, fmt.Sprintf("%s %s %d", c.TopologyKey, c.WhenUnsatisfiable, c.MaxSkew))
	}
	if strings.Join(stored, ", ") == admitted {
		pod.Spec.TopologySpreadConstraints = nil
	}
}
