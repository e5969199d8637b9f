package fastpath

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// Internals lets tests measure the caches, and undo each invalidation before a cycle.
type Internals struct{ *profile }

func (fp *FastPath) Internals(profile string) Internals { return Internals{fp.profiles[profile]} }

func (in Internals) LimitCaches(bytes int) {
	in.results.maxBytes, in.nodes.partitions.maxBytes = bytes, bytes
}

func (in Internals) CachedBytes() (results, partitions int) {
	for _, r := range in.results.entries {
		results += r.bytes()
	}
	for _, p := range in.nodes.partitions.entries {
		partitions += p.bytes()
	}
	return results, partitions
}

// Indexed counts what the node table keeps of nodes and pods.
func (in Internals) Indexed() (slots, namespaces, images int) {
	return len(in.nodes.entries), len(in.nodes.pods.byLabel) + len(in.nodes.pods.byTerm), len(in.nodes.images)
}

// afterNextSync is later than any change that the next cycle finds.
func (in Internals) afterNextSync() epoch { return in.nodes.now + 2 }

func (in Internals) KeepStaleResults(plugin, extensionPoint string) {
	for key, r := range in.results.entries {
		if key.plugin == plugin && key.extensionPoint == extensionPoint {
			r.syncedAt = in.afterNextSync()
		}
	}
}

// KeepStalePartitions takes the first word of the partitions' cache keys.
func (in Internals) KeepStalePartitions(kind string) {
	for key, p := range in.nodes.partitions.entries {
		if key[:len(kind)] == kind {
			p.syncedAt = in.afterNextSync()
		}
	}
}

// KeepResultsOfFreedSlots lets a node that joins inherit the results of one that has left.
func (in Internals) KeepResultsOfFreedSlots(nodes []fwk.NodeInfo) {
	t := in.nodes
	known := len(t.entries)
	var joined []fwk.NodeInfo
	for _, node := range nodes {
		if !slices.Contains(t.list, node) {
			joined = append(joined, node)
		}
	}
	t.sync(nodes)
	for _, node := range joined {
		if s := t.listed[t.positionOf(node, 0)]; int(s) < known {
			t.changedAt[s], t.objectChangedAt[s] = 0, 0
		}
	}
}

// KeepStaleAmounts leaves the copy of each known node's resources as it was.
func (in Internals) KeepStaleAmounts(nodes []fwk.NodeInfo) {
	stale := slices.Clone(in.nodes.resources)
	in.nodes.sync(nodes)
	copy(in.nodes.resources, stale)
}

// IgnoreVolumes divides the nodes for a volume plugin as if no volume selected any label.
func (in Internals) IgnoreVolumes(plugin string) { in.traitsOf(plugin).scope = scopeTaints }

// ForgetClaims has every node seem to have no claim on it.
func (in Internals) ForgetClaims(nodes []fwk.NodeInfo) {
	in.nodes.sync(nodes)
	for s := range in.nodes.entries {
		in.nodes.entries[s].claims = 0
	}
}

// KeepRemovedPods leaves pods in the pod index after they have changed or gone.
func (in Internals) KeepRemovedPods() {
	for s := range in.nodes.entries {
		if e := &in.nodes.entries[s]; e.NodeInfo != nil {
			e.pods = slices.DeleteFunc(e.pods, func(pod fwk.PodInfo) bool { return !slices.Contains(e.Pods, pod) })
		}
	}
}

// ForgetPodLabels, ForgetAffinityTerms and ForgetImages each leave an index as if nothing had been added to it.
func (in Internals) ForgetPodLabels()     { clear(in.nodes.pods.byLabel) }
func (in Internals) ForgetAffinityTerms() { clear(in.nodes.pods.byTerm) }
func (in Internals) ForgetImages()        { clear(in.nodes.images) }

// ForgetNamespaceSelectors takes the running pods' terms that have a namespace selector out of the pod index.
func (in Internals) ForgetNamespaceSelectors() { delete(in.nodes.pods.byTerm, anyNamespace) }

func (in Internals) AssumeUniqueHostnames(nodes []fwk.NodeInfo) {
	in.nodes.sync(nodes)
	in.nodes.hostnames.total = len(in.nodes.hostnames.byValue)
}

func (in Internals) traitsOf(plugin string) *traits {
	if i := slices.IndexFunc(in.filters, func(p *filterPlugin) bool { return p.Name() == plugin }); i >= 0 {
		return in.filters[i].traits
	}
	return in.scorers[slices.IndexFunc(in.scorers, func(p *scorePlugin) bool { return p.Name() == plugin })].traits
}

func (in Internals) IgnoreLoadRefreshes(plugin string) { in.traitsOf(plugin).version = nil }

func (in Internals) SignAllPodsAlike(plugin string) {
	in.traitsOf(plugin).reads = func(*corev1.Pod) *corev1.Pod { return &corev1.Pod{} }
}

// CacheByNode caches a plugin's results for a pod's spec until the node or its pods change.
func (in Internals) CacheByNode(plugin string) {
	*in.traitsOf(plugin) = traits{scope: scopeNode, reads: func(pod *corev1.Pod) *corev1.Pod {
		read := &corev1.Pod{Spec: pod.Spec}
		read.Namespace, read.Labels, read.Spec.Volumes = pod.Namespace, pod.Labels, slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), func(v corev1.Volume) bool { return v.Image == nil })
		return read
	}}
}
