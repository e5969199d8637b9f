package simulate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagelisters "k8s.io/client-go/listers/storage/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-helpers/storage/ephemeral"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
)

// apply puts obj in the cluster. A claim or volume that exists stays as it is,
// since its manifest says nothing of what it has been bound to.
func (p *plan) apply(obj snapshot.Object) {
	legacyscheme.Scheme.Default(obj)
	snapshot.KindOf(obj).DefaultNamespace(obj)
	switch obj.(type) {
	case *corev1.PersistentVolumeClaim, *corev1.PersistentVolume:
		if p.cluster.Has(obj) {
			return
		}
	}
	if volume, ok := obj.(*corev1.PersistentVolume); ok {
		volume.Status.Phase = corev1.VolumeAvailable
	}
	p.cluster.Put(obj)
}

// prepareVolumes creates the pod's own claims, and takes from it the volumes
// whose place cannot be known. Left in, they would keep it Pending for a
// reason that a real cluster does not have.
func (p *plan) prepareVolumes(pod *newPod) {
	for _, claim := range pod.claims {
		p.apply(claim)
	}
	for i := range pod.Spec.Volumes {
		volume := &pod.Spec.Volumes[i]
		var claimName string
		switch {
		case volume.PersistentVolumeClaim != nil:
			claimName = volume.PersistentVolumeClaim.ClaimName
		case volume.Ephemeral != nil:
			claimName = ephemeral.VolumeClaimName(pod.Pod, volume)
			// It replaces the claim of any former pod of this name.
			p.cluster.Put(ephemeralClaim(pod.Pod, volume))
		default:
			continue
		}
		if obstacle := p.prepareClaim(pod.Namespace, claimName); obstacle != "" {
			volume.VolumeSource = corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
			p.notes.aboutf(pod.workload, NoteVolumes, "Placed without the volume %q: %s.", volume.Name, obstacle)
			continue
		}
		if !snapshot.IsListed[*storagev1.CSINode](p.cluster) {
			p.notes.addf(NoteVolumes, "Limits on volumes per node were not checked; %s.", snapshot.FixFor[*storagev1.CSINode](p.cluster))
		}
		if !p.knowsCapacity() {
			p.notes.addf(NoteVolumes, "Free storage was not checked; if your driver reports it, "+
				"the simulation needs csinodes, csidrivers and csistoragecapacities.")
		}
	}
}

func ephemeralClaim(pod *corev1.Pod, volume *corev1.Volume) *corev1.PersistentVolumeClaim {
	template := volume.Ephemeral.VolumeClaimTemplate.DeepCopy()
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	claim.Namespace, claim.Name = pod.Namespace, ephemeral.VolumeClaimName(pod, volume)
	claim.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pod, snapshot.KindOf(pod).GVK())}
	return claim
}

// prepareClaim does what the control plane does to a claim before a scheduler
// sees it. It returns what keeps the claim from being modelled, or "".
func (p *plan) prepareClaim(namespace, name string) (obstacle string) {
	claim, ok := snapshot.Find[*corev1.PersistentVolumeClaim](p.cluster, namespace, name)
	if !ok {
		if snapshot.IsListed[*corev1.PersistentVolumeClaim](p.cluster) {
			return "" // It really is missing, and the scheduler will say so.
		}
		return "its claim is unknown; " + snapshot.FixFor[*corev1.PersistentVolumeClaim](p.cluster)
	}
	claim = claim.DeepCopy()
	defer p.cluster.Put(claim)
	if claim.UID == "" {
		claim.UID = snapshot.UIDFor(claim)
	}

	if claim.Spec.VolumeName != "" {
		if _, ok := snapshot.Find[*corev1.PersistentVolume](p.cluster, "", claim.Spec.VolumeName); !ok {
			return "the PersistentVolume that it is bound to is unknown; " + snapshot.FixFor[*corev1.PersistentVolume](p.cluster)
		}
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storagehelpers.AnnBindCompleted, "yes")
		return ""
	}
	if !storagehelpers.PersistentVolumeClaimHasClass(claim) {
		class := p.defaultStorageClass()
		if class == nil {
			return "it names no StorageClass, and no default one is known; " + snapshot.FixFor[*storagev1.StorageClass](p.cluster)
		}
		claim.Spec.StorageClassName = &class.Name
	}
	className := storagehelpers.GetPersistentVolumeClaimClass(claim)
	class, ok := snapshot.Find[*storagev1.StorageClass](p.cluster, "", className)
	switch {
	case className == "" || ok && *class.VolumeBindingMode == storagev1.VolumeBindingImmediate:
		return "its claim is bound before the pod is scheduled, to a volume that may tie the pod to any zone or node"
	case !ok:
		return fmt.Sprintf("its StorageClass %q is unknown; %s", className, snapshot.FixFor[*storagev1.StorageClass](p.cluster))
	case class.Provisioner == storagehelpers.NotSupportedProvisioner && len(snapshot.Of[*corev1.PersistentVolume](p.cluster)) == 0 &&
		!snapshot.IsListed[*corev1.PersistentVolume](p.cluster):
		return "the PersistentVolumes that it could take are unknown; " + snapshot.FixFor[*corev1.PersistentVolume](p.cluster)
	}
	return ""
}

func (p *plan) defaultStorageClass() *storagev1.StorageClass {
	classes := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	for _, class := range snapshot.Of[*storagev1.StorageClass](p.cluster) {
		_ = classes.Add(class) // It fails only for an object without metadata.
	}
	class, _ := volumeutil.GetDefaultClass(storagelisters.NewStorageClassLister(classes)) // Nor can listing from memory fail.
	return class
}

func (p *plan) knowsCapacity() bool {
	return snapshot.IsListed[*storagev1.CSINode](p.cluster) && snapshot.IsListed[*storagev1.CSIDriver](p.cluster) &&
		snapshot.IsListed[*storagev1.CSIStorageCapacity](p.cluster)
}

// dropIncompleteDrivers hides the CSIDrivers if the objects that they make the
// scheduler ask for are unknown, as it would then refuse every node.
func (p *plan) dropIncompleteDrivers() {
	if !p.knowsCapacity() {
		for _, driver := range snapshot.Of[*storagev1.CSIDriver](p.cluster) {
			p.cluster.Remove(driver)
		}
	}
}
