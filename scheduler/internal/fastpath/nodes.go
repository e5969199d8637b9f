package fastpath

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// slot is a node's index in every per-node array. A node keeps its slot while other nodes join and leave.
type slot int32

// epoch counts the calls of nodeTable.sync.
type epoch int64

// nodeTable follows the scheduler's snapshot, and records when each node last changed. All profiles share it.
type nodeTable struct {
	// list is the snapshot's list of nodes, and listed has their slots in the same order.
	list   []fwk.NodeInfo
	listed []slot
	slots  map[*framework.NodeInfo]slot
	free   []slot
	// located has the last argument of slotsOf, and locatedSlots its result.
	located      []fwk.NodeInfo
	locatedSlots []slot

	// These are by slot.
	entries   []nodeEntry
	resources []nodeResources
	// changedAt covers the node and its pods. objectChangedAt covers only the Node object.
	changedAt, objectChangedAt []epoch

	now        epoch
	pods       *podIndex
	partitions *columnCache[string, *partition]
	hostnames  hostnameCounts
	images     imageIndex
}

// nodeEntry is a node as of the last sync. It is zero for a free slot.
type nodeEntry struct {
	// NodeInfo belongs to the snapshot, which updates it in place.
	*framework.NodeInfo
	slot       slot
	generation int64
	name       string
	object     *corev1.Node
	pods       []fwk.PodInfo
	claims     int
	// position is the node's index in nodeTable.list.
	position int
}

// Slot implements load.SlottedNode.
func (e *nodeEntry) Slot() (index int, generation int64) { return int(e.slot), e.generation }

// viewFor gives a load plugin the entry itself, so that the plugin finds what it has cached without reading the node.
func (e *nodeEntry) viewFor(t *traits) fwk.NodeInfo {
	if t.scope == scopeNodeUsage {
		return e
	}
	return e.NodeInfo
}

func newNodeTable() *nodeTable {
	return &nodeTable{
		slots:      map[*framework.NodeInfo]slot{},
		pods:       newPodIndex(),
		partitions: newColumnCache[string, *partition](maxPartitionBytes),
		hostnames:  hostnameCounts{byValue: map[string]int{}},
		images:     imageIndex{},
	}
}

// sync brings the table up to date with the snapshot's list of nodes.
//
// Upstream does not say which nodes it has updated, so sync reads every generation.
// The caches then read only changedAt, which is one dense array.
func (t *nodeTable) sync(list []fwk.NodeInfo) {
	t.now, t.located = t.now+1, nil
	if !slices.Equal(t.list, list) {
		t.assignSlots(list)
	}
	for s := range t.entries {
		if e := &t.entries[s]; e.NodeInfo != nil && e.Generation != e.generation {
			e.generation, e.claims, t.resources[s] = e.Generation, claimsOn(e.NodeInfo), resourcesOf(e.NodeInfo)
			t.update(slot(s), e.Node(), e.Pods)
		}
	}
}

// assignSlots frees the slots of the nodes that have left, and gives slots to those that have joined.
func (t *nodeTable) assignSlots(list []fwk.NodeInfo) {
	t.list, t.listed = append(t.list[:0], list...), resized(t.listed, len(list))
	present := make([]bool, len(t.entries))
	var joined []int
	for position, node := range list {
		if s, known := t.slots[node.(*framework.NodeInfo)]; known {
			t.listed[position], t.entries[s].position, present[s] = s, position, true
		} else {
			joined = append(joined, position)
		}
	}
	for s := range t.entries {
		if t.entries[s].NodeInfo != nil && !present[s] {
			t.remove(slot(s))
		}
	}
	for _, position := range joined {
		t.listed[position] = t.add(list[position].(*framework.NodeInfo), position)
	}
}

// add leaves the entry's generation at 0. No node has that generation, so sync then fills the entry in.
func (t *nodeTable) add(info *framework.NodeInfo, position int) slot {
	s := slot(len(t.entries))
	if last := len(t.free) - 1; last >= 0 {
		s, t.free = t.free[last], t.free[:last]
	} else {
		t.entries, t.changedAt, t.objectChangedAt = append(t.entries, nodeEntry{}), append(t.changedAt, 0), append(t.objectChangedAt, 0)
		t.resources = append(t.resources, nodeResources{})
	}
	t.entries[s], t.slots[info] = nodeEntry{NodeInfo: info, slot: s, name: info.Node().Name, position: position}, s
	return s
}

func (t *nodeTable) remove(s slot) {
	t.update(s, nil, nil)
	delete(t.slots, t.entries[s].NodeInfo)
	t.entries[s], t.free = nodeEntry{}, append(t.free, s)
}

func (t *nodeTable) update(s slot, object *corev1.Node, pods []fwk.PodInfo) {
	e := &t.entries[s]
	t.changedAt[s] = t.now
	if object != e.object {
		t.hostnames.add(e.object, -1)
		t.hostnames.add(object, 1)
		t.images.update(s, e.object, object)
		e.object, t.objectChangedAt[s] = object, t.now
	}
	t.pods.update(s, e.pods, pods)
	e.pods = slices.Clone(pods) // Another profile's pod group cycle may change the snapshot's slice.
}

// positionOf takes a node of the snapshot, which is where upstream's algorithm gets all of its nodes.
// That algorithm mostly keeps them in order, so a short search from a guess saves a map look-up.
func (t *nodeTable) positionOf(node fwk.NodeInfo, guess int) int {
	const reach = 16
	info := node.(*framework.NodeInfo)
	for position := guess; position < min(guess+reach, len(t.list)); position++ {
		if t.list[position].(*framework.NodeInfo) == info {
			return position
		}
	}
	return t.entries[t.slots[info]].position
}

// slotsOf returns the nodes' slots. The result lasts until a call with other nodes.
func (t *nodeTable) slotsOf(nodes []fwk.NodeInfo) []slot {
	if len(nodes) == 0 || len(nodes) != len(t.located) || &nodes[0] != &t.located[0] {
		t.located, t.locatedSlots = nodes, resized(t.locatedSlots, len(nodes))
		position := -1
		for i, node := range nodes {
			position = t.positionOf(node, position+1)
			t.locatedSlots[i] = t.listed[position]
		}
	}
	return t.locatedSlots
}

// hostnameCounts counts the values of the nodes' hostname label. Nothing makes them unique.
type hostnameCounts struct {
	byValue map[string]int
	total   int
}

func (h *hostnameCounts) add(node *corev1.Node, delta int) {
	if node == nil {
		return
	}
	if value, ok := node.Labels[corev1.LabelHostname]; ok {
		h.total += delta
		if h.byValue[value] += delta; h.byValue[value] == 0 {
			delete(h.byValue, value)
		}
	}
}

func (h *hostnameCounts) areUnique() bool { return h.total == len(h.byValue) }

// resized returns a slice of length n with any content, in the same array if that is large enough.
func resized[T any](buffer []T, n int) []T {
	return slices.Grow(buffer[:0], n)[:n]
}
