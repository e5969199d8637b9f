package recorder

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
)

// extenders has what a record needs to know of a scheduler's extenders.
type extenders struct {
	// scorers has, for each extender's URL, the indexes of the extenders at that URL that score.
	scorers map[string][]string
	// dropped has the nodes that an extender has left out in this cycle without giving a reason. Upstream does not count those as examined.
	dropped sets.Set[string]
}

func newExtenders(configs []config.Extender) *extenders {
	e := &extenders{scorers: map[string][]string{}, dropped: sets.New[string]()}
	for i, c := range configs {
		indexes := e.scorers[c.URLPrefix]
		if c.PrioritizeVerb != "" {
			indexes = append(indexes, strconv.Itoa(i))
		}
		e.scorers[c.URLPrefix] = indexes
	}
	return e
}

// watch wraps an extender to count the nodes that it drops.
func (e *extenders) watch(extender fwk.Extender) fwk.Extender {
	return countingExtender{extender, e.dropped}
}

// publicName returns the name under which a score is recorded, or "" for the zeros of an extender that does not score.
// Upstream names an extender by its URL, which is not for everyone who can read a pod.
func (e *extenders) publicName(name string) string {
	switch indexes, isExtender := e.scorers[name]; {
	case !isExtender:
		return name
	case len(indexes) > 0:
		return "extenders[" + strings.Join(indexes, ",") + "]"
	}
	return ""
}

type countingExtender struct {
	fwk.Extender
	dropped sets.Set[string]
}

func (e countingExtender) Filter(pod *corev1.Pod, nodes []fwk.NodeInfo) (passed []fwk.NodeInfo, failed, unresolvable extenderv1.FailedNodesMap, err error) {
	if passed, failed, unresolvable, err = e.Extender.Filter(pod, nodes); err != nil || len(passed) == len(nodes) {
		return passed, failed, unresolvable, err
	}
	reported := sets.KeySet(failed).Union(sets.KeySet(unresolvable))
	for _, node := range passed {
		reported.Insert(node.Node().Name)
	}
	for _, node := range nodes {
		if name := node.Node().Name; !reported.Has(name) {
			e.dropped.Insert(name)
		}
	}
	return passed, failed, unresolvable, nil
}
