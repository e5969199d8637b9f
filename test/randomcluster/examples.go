package randomcluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Examples are pods and nodes with the labels, annotations and resources that a plugin reads.
// Random objects would never hit on their keys.
type Examples struct {
	Pods  []*corev1.Pod
	Nodes []*corev1.Node
}

// varyPodMetadata is for each pod of a template, so that pods with equal specs differ in their metadata.
func (e Examples) varyPodMetadata(d dice, pod *corev1.Pod) {
	if len(e.Pods) > 0 {
		copyMetadata(d, &pod.ObjectMeta, &pick(d, e.Pods...).ObjectMeta)
	}
}

func (e Examples) varyPodResources(d dice, template *corev1.Pod) {
	if len(e.Pods) > 0 && d.oneIn(3) {
		template.Spec.Containers[0].Resources = *pick(d, e.Pods...).Spec.Containers[0].Resources.DeepCopy()
	}
}

func (e Examples) varyNode(d dice, node *corev1.Node) {
	if len(e.Nodes) > 0 && d.oneIn(2) {
		example := pick(d, e.Nodes...)
		copyMetadata(d, &node.ObjectMeta, &example.ObjectMeta)
		node.Status.Allocatable, node.Status.Capacity = example.Status.Allocatable.DeepCopy(), example.Status.Allocatable.DeepCopy()
	}
}

// copyMetadata leaves some keys out, so that objects differ in one key alone.
func copyMetadata(d dice, to, from *metav1.ObjectMeta) {
	some := func(all map[string]string) labels.Set {
		chosen := labels.Set{}
		for _, key := range slices.Sorted(maps.Keys(all)) {
			if !d.oneIn(3) {
				chosen[key] = all[key]
			}
		}
		return chosen
	}
	to.Labels, to.Annotations = labels.Merge(to.Labels, some(from.Labels)), some(from.Annotations)
}
