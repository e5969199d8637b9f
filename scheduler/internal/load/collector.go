package load

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// collector matches a reply's samples to the nodes that they are about.
type collector struct {
	// nodes is keyed by name and by address. An address that nodes share maps to nil.
	nodes        map[string]*corev1.Node
	samples      map[string]Sample
	unknownHosts []string
	// invalidValue and invalidTime say why samples of known nodes were dropped.
	invalidValue, invalidTime bool
}

func newCollector(nodes []*corev1.Node) *collector {
	c := &collector{nodes: map[string]*corev1.Node{}, samples: make(map[string]Sample, len(nodes))}
	for _, node := range nodes {
		for _, address := range node.Status.Addresses {
			host := canonicalHost(address.Address)
			if other, taken := c.nodes[host]; taken && other != node {
				c.nodes[host] = nil
			} else if host != "" {
				c.nodes[host] = node
			}
		}
	}
	// Last, so that one node's name beats another's address.
	for _, node := range nodes {
		c.nodes[canonicalHost(node.Name)] = node
	}
	return c
}

// node returns the node with this name or address, which may have a port, or nil.
func (c *collector) node(id string) *corev1.Node {
	return c.nodes[canonicalHost(id)]
}

// add records the sample. If a node has several, the highest is kept, so that no node is taken to be idler than it is.
func (c *collector) add(id string, sample Sample) {
	node := c.node(id)
	switch {
	case node == nil:
		c.unknownHosts = append(c.unknownHosts, id)
	case !within(sample.Percent, maxPercent):
		c.invalidValue = true
	case !isValidWindow(sample.Since, sample.Time):
		c.invalidTime = true
	default:
		if earlier, ok := c.samples[node.Name]; !ok || sample.Percent > earlier.Percent {
			c.samples[node.Name] = sample
		}
	}
}

// addMemory records the memory in use on a node that has a sample. As in add, the highest value is kept.
func (c *collector) addMemory(id string, percent float64) {
	node := c.node(id)
	if node == nil || !within(percent, maxPercent) {
		return
	}
	if sample, ok := c.samples[node.Name]; ok && (sample.MemoryPercent == nil || percent > *sample.MemoryPercent) {
		sample.MemoryPercent = &percent
		c.samples[node.Name] = sample
	}
}

// result returns the samples or, if there are none, why not and what to do about it.
func (c *collector) result(ifEmpty, ifUnknownHosts string) (map[string]Sample, error) {
	switch {
	case len(c.samples) > 0 || len(c.nodes) == 0:
		return c.samples, nil
	case c.invalidTime:
		return nil, fmt.Errorf("%w: the response's timestamps are not valid; they must be seconds since 1970, not milliseconds", ErrNoData)
	case c.invalidValue:
		return nil, fmt.Errorf("%w: every node's value is negative, above %d percent or not a number", ErrNoData, maxPercent)
	case len(c.unknownHosts) > 0:
		return nil, fmt.Errorf("%w: the response names hosts such as %.100q, which is not the name or address of exactly one node; %s",
			ErrNoData, slices.Min(c.unknownHosts), ifUnknownHosts)
	default:
		return nil, fmt.Errorf("%w: the response is empty; %s", ErrNoData, ifEmpty)
	}
}

func canonicalHost(id string) string {
	if host, _, err := net.SplitHostPort(id); err == nil {
		id = host
	}
	if ip, err := netip.ParseAddr(strings.Trim(id, "[]")); err == nil {
		return ip.Unmap().String()
	}
	return strings.ToLower(strings.TrimSuffix(id, "."))
}
