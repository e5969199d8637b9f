package fastpath

import (
	"slices"

	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// PodTopologySpread and InterPodAffinity match the pod against every running pod, in PreFilter and PreScore.
// The fast path has a second instance of each, which sees only the nodes and pods that the pod index finds.
// That instance writes the same counts to the cycle's state as the profile's own, so preemption can go on from there.

// topologyClasses are the equivalence classes that such a plugin's last PreFilter and PreScore left.
type topologyClasses struct {
	filter, score classes
	// step is the plugin's label value in the fast path's metrics.
	step step
}

func (t *topologyClasses) classes() *topologyClasses { return t }

// matchingNodes are the nodes whose running pods or images can affect one plugin's results for one pod.
type matchingNodes struct {
	table *nodeTable
	views []nodeView
	// indexes has each node's place in views, plus one, by slot.
	indexes []int32
}

// nodeView is a node that shows only its matching pods.
type nodeView struct {
	fwk.NodeInfo
	pods []fwk.PodInfo
}

func (v *nodeView) GetPods() []fwk.PodInfo { return v.pods }

// A pod without terms adds to no count, so these two lists may include it.
func (v *nodeView) GetPodsWithAffinity() []fwk.PodInfo             { return v.pods }
func (v *nodeView) GetPodsWithRequiredAntiAffinity() []fwk.PodInfo { return v.pods }

func (m *matchingNodes) reset(t *nodeTable) {
	for i := range m.views {
		clear(m.views[i].pods)
	}
	m.table, m.views, m.indexes = t, m.views[:0], resized(m.indexes, len(t.entries))
	clear(m.indexes)
}

func (m *matchingNodes) addNode(s slot) {
	if m.indexes[s] == 0 {
		m.views = slices.Grow(m.views, 1)[:len(m.views)+1]
		m.indexes[s] = int32(len(m.views))
		view := m.viewOf(s)
		view.NodeInfo, view.pods = m.table.entries[s].NodeInfo, view.pods[:0]
	}
}

// addPod ignores a pod that is already there.
func (m *matchingNodes) addPod(pod *framework.PodInfo, s slot) {
	m.addNode(s)
	if view := m.viewOf(s); !slices.Contains(view.pods, fwk.PodInfo(pod)) {
		view.pods = append(view.pods, pod)
	}
}

// viewOf returns nil for a node that does not match. Adding a node may move the view.
func (m *matchingNodes) viewOf(s slot) *nodeView {
	if m == nil || m.indexes[s] == 0 {
		return nil
	}
	return &m.views[m.indexes[s]-1]
}

func (m *matchingNodes) nodes() []fwk.NodeInfo {
	nodes := make([]fwk.NodeInfo, len(m.views))
	for i := range m.views {
		nodes[i] = &m.views[i]
	}
	return nodes
}

// partialSnapshot is the cluster as a second instance sees it. It has only the methods that the two plugins call.
type partialSnapshot struct {
	fwk.SharedLister
	fwk.NodeInfoLister
	nodes []fwk.NodeInfo
}

func (s *partialSnapshot) NodeInfos() fwk.NodeInfoLister { return s }
func (s *partialSnapshot) List() ([]fwk.NodeInfo, error) { return s.nodes, nil }

func (s *partialSnapshot) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) { return s.nodes, nil }

func (s *partialSnapshot) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	return s.nodes, nil
}

// partialHandle is the handle of a second instance.
type partialHandle struct {
	fwk.Handle
	snapshot *partialSnapshot
}

func (h partialHandle) SnapshotSharedLister() fwk.SharedLister { return h.snapshot }
func (h partialHandle) Parallelizer() fwk.Parallelizer         { return serial{} }
