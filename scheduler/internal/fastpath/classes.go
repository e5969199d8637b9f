package fastpath

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/utils/ptr"
)

// classes divides some nodes into equivalence classes, for one extension point of one cycle.
// A plugin gives every node of a class the result that it gives the class's representative.
type classes struct {
	// representatives has one node of each class. It is empty if the nodes have not been divided.
	representatives []fwk.NodeInfo
	slots           []slot
	// of has each node's index into representatives, by slot.
	of []int32

	// byNumber has the class of each of the partition's numbers, plus one.
	byNumber []int32
}

// divide makes a class of each matching node. It divides the other nodes by their inputs, and returns c.
// matches may be nil.
func (c *classes) divide(t *nodeTable, slots []slot, inputs nodeInputs, matches *matchingNodes) *classes {
	p := t.partitionBy(inputs)
	return c.divideByNumber(t, slots, p.values, len(p.byClassKey)+1, matches)
}

// divideByNumber takes a number below limit for each slot.
func (c *classes) divideByNumber(t *nodeTable, slots []slot, numbers []int32, limit int, matches *matchingNodes) *classes {
	c.of, c.byNumber = resized(c.of, len(t.entries)), resized(c.byNumber, limit)
	clear(c.byNumber)
	c.reset()
	for _, s := range slots {
		if view := matches.viewOf(s); view != nil {
			c.of[s] = c.add(view, s)
			continue
		}
		class := &c.byNumber[numbers[s]]
		if *class == 0 {
			*class = 1 + c.add(t.entries[s].NodeInfo, s)
		}
		c.of[s] = *class - 1
	}
	return c
}

func (c *classes) add(representative fwk.NodeInfo, s slot) int32 {
	c.representatives, c.slots = append(c.representatives, representative), append(c.slots, s)
	return int32(len(c.slots) - 1)
}

func (c *classes) reset() { c.representatives, c.slots = c.representatives[:0], c.slots[:0] }

// withSecondMembers returns the representatives. If a topology key is the hostname, one class may span several domains,
// and a second node of each such class follows. A count of domains then shows that more than one is empty.
func (c *classes) withSecondMembers(t *nodeTable, slots []slot, topologyKeys []string) []fwk.NodeInfo {
	nodes := slices.Clip(c.representatives)
	if slices.Contains(topologyKeys, corev1.LabelHostname) {
		members := make([]int32, len(nodes))
		for _, s := range slots {
			if members[c.of[s]]++; members[c.of[s]] == 2 {
				nodes = append(nodes, &nodeView{NodeInfo: t.entries[s].NodeInfo})
			}
		}
	}
	return nodes
}

// orNil returns nil if the nodes have not been divided.
func (c *classes) orNil() *classes {
	if len(c.representatives) == 0 {
		return nil
	}
	return c
}

// maxPartitionBytes bounds the cached partitions of one scheduler.
const maxPartitionBytes = 12 << 20

// nodeInputs is what a plugin reads of a node for one pod.
type nodeInputs interface {
	// cacheKey is equal for inputs that divide the nodes alike.
	cacheKey() string
	// changedAt says when these inputs last changed, by slot.
	changedAt(*nodeTable) []epoch
	// appendClassKey appends text that is equal for nodes that agree in these inputs.
	appendClassKey(key []byte, node *nodeEntry) []byte
}

// nodeFields are fields of the Node object. They always include
// the taints, whether the node is cordoned, and whether it has a hostname label.
type nodeFields struct {
	// labels are sorted keys.
	labels []string
	name   bool
}

func (f nodeFields) withLabel(key string) nodeFields {
	if i, found := slices.BinarySearch(f.labels, key); !found {
		f.labels = slices.Insert(slices.Clip(f.labels), i, key)
	}
	return f
}

// withTopologyKey leaves the hostname out if each hostname has one node. A node without matching pods then has none in its domain.
func (f nodeFields) withTopologyKey(t *nodeTable, key string) nodeFields {
	if key == corev1.LabelHostname && t.hostnames.areUnique() {
		return f
	}
	return f.withLabel(key)
}

// withSelector takes nil too.
func (f nodeFields) withSelector(selector *corev1.NodeSelector) nodeFields {
	for _, term := range ptr.Deref(selector, corev1.NodeSelector{}).NodeSelectorTerms {
		f.name = f.name || len(term.MatchFields) > 0
		for _, expression := range term.MatchExpressions {
			f = f.withLabel(expression.Key)
		}
	}
	return f
}

// nodeAffinityFields returns the fields that the pod's node selector and required node affinity read.
func nodeAffinityFields(spec *corev1.PodSpec) nodeFields {
	fields := nodeFields{labels: slices.Sorted(maps.Keys(spec.NodeSelector))}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return fields
	}
	return fields.withSelector(spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
}

func (f nodeFields) cacheKey() string { return fmt.Sprintf("fields %q %t", f.labels, f.name) }

func (nodeFields) changedAt(t *nodeTable) []epoch { return t.objectChangedAt }

func (f nodeFields) appendClassKey(key []byte, entry *nodeEntry) []byte {
	node := entry.object
	// No name, label or taint has a space in it.
	add := func(word string) { key = append(append(key, word...), ' ') }
	_, hasHostname := node.Labels[corev1.LabelHostname]
	add(strconv.FormatBool(hasHostname))
	add(strconv.FormatBool(node.Spec.Unschedulable))
	for _, label := range f.labels {
		value, ok := node.Labels[label]
		add(strconv.FormatBool(ok))
		add(value)
	}
	for i := range node.Spec.Taints {
		add(node.Spec.Taints[i].ToString())
	}
	if f.name {
		add(node.Name)
	}
	return key
}

// partition gives the same number to the nodes that agree in some nodeInputs. The numbers start at 1.
type partition struct {
	column[int32]
	byClassKey map[string]int32
}

func (p *partition) bytes() int {
	const perClassKey = 96
	return p.column.bytes() + perClassKey*len(p.byClassKey)
}

// partitionBy returns a partition that is up to date. It reads only the nodes that have changed.
func (t *nodeTable) partitionBy(inputs nodeInputs) *partition {
	cacheKey := inputs.cacheKey()
	p, ok := t.partitions.entries[cacheKey]
	// Class keys that no node has any more stay behind, so start again when there are too many.
	if !ok || len(p.byClassKey) > 2*len(t.entries) {
		p = &partition{byClassKey: map[string]int32{}}
	}
	defer t.partitions.keep(cacheKey, p, p.bytes())
	if p.syncedAt != t.now {
		p.dropChanged(inputs.changedAt(t), t.now)
		var classKey []byte
		for s, number := range p.values {
			if number == missing && t.entries[s].object != nil {
				classKey = inputs.appendClassKey(classKey[:0], &t.entries[s])
				p.values[s] = p.number(classKey)
			}
		}
	}
	return p
}

func (p *partition) number(classKey []byte) int32 {
	number, ok := p.byClassKey[string(classKey)]
	if !ok {
		number = int32(len(p.byClassKey) + 1)
		p.byClassKey[string(classKey)] = number
	}
	return number
}
