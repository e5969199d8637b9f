package fastpath

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/component-helpers/storage/volume"
	csitranslation "k8s.io/csi-translation-lib"
	fwk "k8s.io/kube-scheduler/framework"
)

// zoneFields are the labels that VolumeZone reads.
var zoneFields = nodeFields{}.withLabel(corev1.LabelTopologyZone).withLabel(corev1.LabelTopologyRegion).
	withLabel(corev1.LabelFailureDomainBetaZone).withLabel(corev1.LabelFailureDomainBetaRegion)

// boundVolumes describes a pod whose claims are all bound to CSI volumes.
type boundVolumes struct {
	// fields are what VolumeBinding reads of nodes.
	fields nodeFields
	// drivers has each volume's driver.
	drivers []string
}

// boundVolumesOf returns nil for any other pod. VolumeBinding must then see each node, because it keeps what it would bind there.
//
// Call it before PreFilter. A claim that is bound now is then bound for the plugins too.
func boundVolumesOf(factory informers.SharedInformerFactory, pod *corev1.Pod) *boundVolumes {
	if hasInlineVolumes(pod) {
		return nil
	}
	var all boundVolumes
	for i := range pod.Spec.Volumes {
		source := pod.Spec.Volumes[i].PersistentVolumeClaim
		if source == nil {
			continue
		}
		claim, err := factory.Core().V1().PersistentVolumeClaims().Lister().PersistentVolumeClaims(pod.Namespace).Get(source.ClaimName)
		if err != nil || !metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted) {
			return nil
		}
		bound, err := factory.Core().V1().PersistentVolumes().Lister().Get(claim.Spec.VolumeName)
		if err != nil || bound.Spec.CSI == nil {
			return nil
		}
		if all.drivers = append(all.drivers, bound.Spec.CSI.Driver); bound.Spec.NodeAffinity != nil {
			all.fields = all.fields.withSelector(bound.Spec.NodeAffinity.Required)
		}
	}
	return &all
}

// hasInlineVolumes reports whether a pod has volumes that may be attached, but name no claim.
func hasInlineVolumes(pod *corev1.Pod) bool {
	for i := range pod.Spec.Volumes {
		if v := &pod.Spec.Volumes[i]; v.Ephemeral != nil || csitranslation.New().IsInlineMigratable(v) {
			return true
		}
	}
	return false
}

// attachmentsByNode is the index that NodeVolumeLimits adds. Without it, the plugin is called for every node.
const attachmentsByNode = "va.spec.nodename"

// farFromLimits returns a test that passes only nodes which NodeVolumeLimits would pass.
// It counts each claim and each attachment on the node against every driver, so it needs to look none of them up.
func (b *boundVolumes) farFromLimits(factory informers.SharedInformerFactory) func(*nodeEntry) bool {
	csiNodes, attachments := factory.Storage().V1().CSINodes().Lister(), factory.Storage().V1().VolumeAttachments().Informer().GetIndexer()
	return func(node *nodeEntry) bool {
		csiNode, nodeErr := csiNodes.Get(node.name)
		attached, indexErr := attachments.ByIndex(attachmentsByNode, node.name)
		if nodeErr != nil || indexErr != nil || node.claims < 0 {
			return false
		}
		most := node.claims + len(attached) + len(b.drivers)
		return !slices.ContainsFunc(b.drivers, func(name string) bool {
			return !slices.ContainsFunc(csiNode.Spec.Drivers, func(d storagev1.CSINodeDriver) bool {
				return d.Name == name && (d.Allocatable == nil || d.Allocatable.Count == nil || most <= int(*d.Allocatable.Count))
			})
		})
	}
}

// claimsOn counts the claims of a node's pods. It returns -1 if they have other volumes that may be attached.
func claimsOn(node fwk.NodeInfo) int {
	if slices.ContainsFunc(node.GetPods(), func(pod fwk.PodInfo) bool { return hasInlineVolumes(pod.GetPod()) }) {
		return -1
	}
	return len(node.GetPVCRefCounts())
}
