package simulate

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	fwk "k8s.io/kube-scheduler/framework"
	corehelper "k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/simulate/snapshot"
	"plimsoll.dev/plimsoll/internal/kubeversion"
)

// This file finds the gaps between what the input shows and what a real
// cluster would know, bridges those it can, and notes each that matters.

func (p *plan) noteIncompleteSnapshot() {
	if !snapshot.IsListed[*corev1.Pod](p.cluster) {
		p.notes.addf(NoteMissingObjects, `The snapshot has no pods, so every node starts empty; `+
			`take it with "kubectl get nodes,pods -A -o yaml".`)
		return
	}
	namespaces := p.podNamespaces()
	if only, _ := namespaces.PopAny(); only != "" && only != metav1.NamespaceSystem && len(namespaces) == 0 && !p.cluster.Live {
		p.notes.addf(NoteMissingObjects, "All of the snapshot's pods are in the namespace %q; "+
			"if it was taken without -A, the nodes look emptier than they are.", only)
	}
}

// noteKubeVersion goes by the newest kubelet, as no node may be newer than the control plane.
func (p *plan) noteKubeVersion() {
	if p.cluster.Live {
		return // The version is the API server's, or the user has chosen it.
	}
	var newest *version.Version
	for _, node := range snapshot.All[*corev1.Node](p.cluster) {
		if v, err := version.ParseMajorMinor(node.Status.NodeInfo.KubeletVersion); err == nil && (newest == nil || v.GreaterThan(newest)) {
			newest = v
		}
	}
	if newest != nil && !newest.EqualTo(kubeversion.Current()) {
		p.notes.addf(NoteKubeVersion, "The newest node runs Kubernetes %s, but both schedulers behaved as %s; see --kube-version.",
			newest, kubeversion.Current())
	}
}

func (p *plan) podNamespaces() sets.Set[string] {
	namespaces := sets.New[string]()
	for name := range snapshot.Of[*corev1.Pod](p.cluster) {
		namespaces.Insert(name.Namespace)
	}
	return namespaces
}

func (p *plan) noteWorkload(w *podSource, schedulerName string) {
	if w.replaced > 0 {
		p.notes.aboutf(w, NoteReplacedPods, "Already in the cluster: the running pods were taken out, "+
			"and every replica placed again. To add to them instead, use another name.")
	}
	if w.replaced > w.replicas && w.replicas > 0 {
		p.notes.aboutf(w, NoteReplacedPods, "Shrunk from %d running pods to %d. "+
			"If an autoscaler sets the number, write it in spec.replicas.", w.replaced, w.replicas)
	}
	if w.replicas == 0 {
		p.notes.aboutf(w, NoteNoPods, "No pod is made, as %s.", w.idle)
		return
	}
	spec := &w.template.Spec
	if spec.SchedulerName != schedulerName {
		p.notes.aboutf(w, NoteSchedulerName, "To use the profile, set schedulerName: %s in the pod spec.", schedulerName)
	}
	if spec.NodeName != "" {
		p.notes.aboutf(w, NoteNodeName, "Placed as if without nodeName; with it, no scheduler is asked and the node is %q.", spec.NodeName)
	}
	if !snapshot.IsListed[*corev1.LimitRange](p.cluster) && slices.ContainsFunc(spec.Containers, lacksRequests) && spec.Resources == nil {
		p.notes.aboutf(w, NoteMissingObjects, "A container lacks a CPU or memory request, which a LimitRange would fill in; "+
			"if the namespace has one, %s.", snapshot.FixFor[*corev1.LimitRange](p.cluster))
	}
	if len(spec.TopologySpreadConstraints) == 0 {
		p.noteUnknownPeers(w)
	}
	p.noteMissingSpreadKeys(w, spec)
}

// noteMissingSpreadKeys is about a pod's own constraints. PodTopologySpread scores only the nodes that have the keys of all its soft ones.
func (p *plan) noteMissingSpreadKeys(w *podSource, spec *corev1.PodSpec) {
	for _, c := range spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable != corev1.ScheduleAnyway || p.nodeLabels.Has(c.TopologyKey) {
			continue
		}
		p.notes.aboutf(w, NoteTopologyKeyMissing, "No node has the label %q, which turns off all of the pods' ScheduleAnyway spread constraints, "+
			"also those with other keys; label the nodes, or correct or remove that constraint.", c.TopologyKey)
	}
}

func lacksRequests(c corev1.Container) bool {
	return slices.ContainsFunc([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}, func(name corev1.ResourceName) bool {
		_, requested := c.Resources.Requests[name]
		_, limited := c.Resources.Limits[name]
		return !requested && !limited
	})
}

// noteUnknownPeers covers the pods that default constraints spread only if a
// Service or a controller outside the input selects them.
func (p *plan) noteUnknownPeers(w *podSource) {
	switch w.controller.(type) {
	case *appsv1.ReplicaSet, *appsv1.StatefulSet, *corev1.ReplicationController:
		return
	}
	if owner := metav1.GetControllerOf(w.object); owner != nil && w.controller == nil {
		p.notes.aboutf(w, NoteMissingObjects, "It belongs to %s/%s, whose other pods it may be spread from; simulate the workload instead.",
			owner.Kind, owner.Name)
		return
	}
	if len(w.template.Labels) == 0 || snapshot.IsListed[*corev1.Service](p.cluster) {
		return
	}
	for name, service := range snapshot.Of[*corev1.Service](p.cluster) {
		selector := labels.ValidatedSetSelector(service.(*corev1.Service).Spec.Selector)
		if name.Namespace == w.Namespace && !selector.Empty() && selector.Matches(labels.Set(w.template.Labels)) {
			return
		}
	}
	p.notes.aboutf(w, NoteMissingObjects, "Default spreading differs if a Service selects the pods; if one does, %s.",
		snapshot.FixFor[*corev1.Service](p.cluster))
}

// resolveClasses refuses a pod that names a class which does not exist. If the
// input cannot tell whether it does, the pod goes on without it.
func (p *plan) resolveClasses(pod *newPod) field.ErrorList {
	var errs field.ErrorList
	absent := func(name, class, kind string) {
		errs = append(errs, field.Invalid(field.NewPath("spec", name), class,
			"the cluster has no such "+kind+", so it would create no pod; correct the name, or give the class beside the workloads"))
	}
	spec := &pod.Spec
	// A pod saved from a cluster has been through admission, which refuses to be second-guessed.
	if pod.workload.object.GetUID() != "" && pod.workload.controller == nil {
		spec.Priority, spec.PreemptionPolicy = nil, nil
	}
	if name := spec.PriorityClassName; name != "" {
		switch _, ok := snapshot.Find[*schedulingv1.PriorityClass](p.cluster, "", name); {
		case ok:
		case snapshot.IsListed[*schedulingv1.PriorityClass](p.cluster):
			absent("priorityClassName", name, "PriorityClass")
		default:
			spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = "", nil, nil
			p.notes.aboutf(pod.workload, NoteMissingObjects, "Given the default priority, as the PriorityClass %q is unknown; %s.",
				name, snapshot.FixFor[*schedulingv1.PriorityClass](p.cluster))
		}
	}
	if name := spec.RuntimeClassName; name != nil {
		switch _, ok := snapshot.Find[*nodev1.RuntimeClass](p.cluster, "", *name); {
		case ok:
		case snapshot.IsListed[*nodev1.RuntimeClass](p.cluster):
			absent("runtimeClassName", *name, "RuntimeClass")
		default:
			spec.RuntimeClassName, spec.Overhead = nil, nil
			p.notes.aboutf(pod.workload, NoteMissingObjects, "Placed without the overhead, node selector and tolerations "+
				"of the RuntimeClass %q, which is unknown; %s.", *name, snapshot.FixFor[*nodev1.RuntimeClass](p.cluster))
		}
	}
	return errs
}

func (p *plan) dropDevices(pod *newPod) {
	if len(pod.Spec.ResourceClaims) > 0 {
		pod.Spec.ResourceClaims = nil
		p.notes.aboutf(pod.workload, NoteDevices, "Placed without resourceClaims: dynamic resource allocation is not modelled.")
	}
	for _, c := range pod.Spec.Containers {
		for _, name := range slices.Sorted(maps.Keys(c.Resources.Requests)) {
			if corehelper.IsExtendedResourceName(name) && !p.nodeResources.Has(name) {
				p.notes.aboutf(pod.workload, NoteDevices, "No node offers %s. If a DeviceClass provides it, that is not modelled.", name)
			}
		}
	}
}

func (p *plan) surveyNodes() {
	p.nodeLabels, p.nodeResources = sets.New[string](), sets.New[corev1.ResourceName]()
	for _, node := range p.cluster.Nodes() {
		p.nodeLabels.Insert(slices.Collect(maps.Keys(node.Labels))...)
		p.nodeResources.Insert(slices.Collect(maps.Keys(node.Status.Allocatable))...)
	}
}

// completeNamespaces gives every pod a Namespace, with the one label that all
// namespaces have, for the namespaceSelector of pod affinity.
func (p *plan) completeNamespaces() {
	namespaces := p.podNamespaces()
	selectsByLabel := false
	for _, pod := range snapshot.Of[*corev1.Pod](p.cluster) {
		selectsByLabel = selectsByLabel || selectsNamespacesByLabel(pod.(*corev1.Pod))
	}
	for _, pod := range p.pods {
		namespaces.Insert(pod.Namespace)
		selectsByLabel = selectsByLabel || selectsNamespacesByLabel(pod.Pod)
	}
	for name := range namespaces {
		if _, ok := snapshot.Find[*corev1.Namespace](p.cluster, "", name); !ok {
			p.apply(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
	}
	if selectsByLabel && !snapshot.IsListed[*corev1.Namespace](p.cluster) {
		p.notes.addf(NoteMissingObjects, "A pod's affinity selects namespaces by labels, which are unknown; %s.",
			snapshot.FixFor[*corev1.Namespace](p.cluster))
	}
}

func selectsNamespacesByLabel(pod *corev1.Pod) bool {
	affinity := pod.Spec.Affinity
	if affinity == nil {
		return false
	}
	var preferred []corev1.WeightedPodAffinityTerm
	if a := affinity.PodAffinity; a != nil {
		preferred = append(preferred, a.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		preferred = append(preferred, a.PreferredDuringSchedulingIgnoredDuringExecution...)
	}
	terms := slices.Concat(fwk.GetPodAffinityTerms(affinity), fwk.GetPodAntiAffinityTerms(affinity))
	for _, weighted := range preferred {
		terms = append(terms, weighted.PodAffinityTerm)
	}
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		selector, err := metav1.LabelSelectorAsSelector(term.NamespaceSelector)
		if err != nil {
			return false
		}
		requirements, _ := selector.Requirements()
		return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
	})
}
