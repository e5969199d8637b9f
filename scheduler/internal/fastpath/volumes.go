package fastpath

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/component-helpers/storage/volume"
)

// zoneFields are the labels that VolumeZone reads.
var zoneFields = nodeFields{}.withLabel(corev1.LabelTopologyZone).withLabel(corev1.LabelTopologyRegion).
	withLabel(corev1.LabelFailureDomainBetaZone).withLabel(corev1.LabelFailureDomainBetaRegion)

// boundVolumeFields returns what VolumeBinding reads of nodes, if all of the pod's claims are bound to CSI volumes. Otherwise it
// returns nil: the plugin must then see each node, because it keeps what it would bind there, or looks up the node's CSINode.
//
// Call it before PreFilter. A claim that is bound now is then bound for the plugin too.
func boundVolumeFields(factory informers.SharedInformerFactory, pod *corev1.Pod) *nodeFields {
	var fields nodeFields
	for i := range pod.Spec.Volumes {
		source := &pod.Spec.Volumes[i]
		if source.Ephemeral != nil {
			return nil
		}
		if source.PersistentVolumeClaim == nil {
			continue
		}
		claim, err := factory.Core().V1().PersistentVolumeClaims().Lister().PersistentVolumeClaims(pod.Namespace).Get(source.PersistentVolumeClaim.ClaimName)
		if err != nil || !metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted) {
			return nil
		}
		bound, err := factory.Core().V1().PersistentVolumes().Lister().Get(claim.Spec.VolumeName)
		if err != nil || bound.Spec.CSI == nil {
			return nil
		}
		if affinity := bound.Spec.NodeAffinity; affinity != nil {
			fields = fields.withSelector(affinity.Required)
		}
	}
	return &fields
}
