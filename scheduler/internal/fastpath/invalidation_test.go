package fastpath_test

import (
	"cmp"
	"testing"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"plimsoll.dev/plimsoll/scheduler/internal/differential"
	"plimsoll.dev/plimsoll/scheduler/internal/fastpath"
)

// fault breaks the fast path before each cycle.
type fault = func(*differential.Scheduler, []fwk.NodeInfo)

func inside(change func(fastpath.Internals)) fault {
	return func(s *differential.Scheduler, _ []fwk.NodeInfo) { change(s.FastPath.Internals(profileName)) }
}

func withNodes(change func(fastpath.Internals, []fwk.NodeInfo)) fault {
	return func(s *differential.Scheduler, nodes []fwk.NodeInfo) {
		change(s.FastPath.Internals(profileName), nodes)
	}
}

func with(change func(fastpath.Internals, string), argument string) fault {
	return inside(func(in fastpath.Internals) { change(in, argument) })
}

func staleResults(plugin, extensionPoint string) fault {
	return inside(func(in fastpath.Internals) { in.KeepStaleResults(plugin, extensionPoint) })
}

// staleNamespaces has the effect that caching the namespaces' labels would have.
func staleNamespaces(t *testing.T) fault {
	type key struct {
		scheduler *differential.Scheduler
		name      string
	}
	first := map[key]any{}
	return func(s *differential.Scheduler, _ []fwk.NodeInfo) {
		store := s.Informers.Core().V1().Namespaces().Informer().GetStore()
		for _, namespace := range store.List() {
			k := key{s, namespace.(*corev1.Namespace).Name}
			first[k] = cmp.Or(first[k], namespace)
			must(t, store.Update(first[k]))
		}
	}
}

func TestComparisonNoticesEachMissingInvalidation(t *testing.T) {
	const load, loadPlugin = "load, batched", "TargetLoadPacking"
	type internals = fastpath.Internals
	for name, test := range map[string]struct {
		scenario string
		fault    fault
	}{
		"filter results outlive a change to pods":    {fault: staleResults(names.NodeResourcesFit, metrics.Filter)},
		"scores outlive a change to pods":            {"reordered, packing devices", staleResults(names.NodeResourcesFit, metrics.Score)},
		"amounts outlive a change":                   {fault: withNodes(internals.KeepStaleAmounts)},
		"host ports outlive a change to pods":        {fault: staleResults(names.NodePorts, metrics.Filter)},
		"filter results outlive a change to a Node":  {fault: staleResults(names.NodeAffinity, metrics.Filter)},
		"scores outlive a change to a Node":          {"reordered, packing devices", staleResults(names.NodeAffinity, metrics.Score)},
		"results outlive their node":                 {fault: withNodes(internals.KeepResultsOfFreedSlots)},
		"load filter results outlive a change":       {load, staleResults(loadPlugin, metrics.Filter)},
		"load scores outlive a change":               {load, staleResults(loadPlugin, metrics.Score)},
		"load results outlive a refresh":             {load, with(internals.IgnoreLoadRefreshes, loadPlugin)},
		"image scores outlive the number of nodes":   {fault: with(internals.CacheByNode, names.ImageLocality)},
		"affinity results outlive other nodes' pods": {fault: with(internals.CacheByNode, names.InterPodAffinity)},

		"classes outlive a change to a Node": {fault: with(internals.KeepStalePartitions, "fields")},
		"classes outlive a change to images": {fault: with(internals.KeepStalePartitions, "images")},
		"volumes' node affinity goes unseen": {fault: with(internals.IgnoreVolumes, names.VolumeBinding)},
		"volumes' zones go unseen":           {fault: with(internals.IgnoreVolumes, names.VolumeZone)},
		"claims on nodes go unseen":          {fault: withNodes(internals.ForgetClaims)},
		"images go unseen":                   {fault: inside(internals.ForgetImages)},
		"shared hostnames go unseen":         {fault: withNodes(internals.AssumeUniqueHostnames)},

		"pods stay in the index":            {fault: inside(internals.KeepRemovedPods)},
		"pods' labels are not indexed":      {fault: inside(internals.ForgetPodLabels)},
		"affinity terms are not indexed":    {fault: inside(internals.ForgetAffinityTerms)},
		"namespace selectors go unseen":     {fault: inside(internals.ForgetNamespaceSelectors)},
		"relabelled namespaces go unseen":   {fault: staleNamespaces(t)},
		"the signature lacks requests":      {fault: with(internals.SignAllPodsAlike, names.NodeResourcesFit)},
		"the signature lacks host ports":    {fault: with(internals.SignAllPodsAlike, names.NodePorts)},
		"the signature lacks node affinity": {fault: with(internals.SignAllPodsAlike, names.NodeAffinity)},

		"nominations go unseen": {fault: func(s *differential.Scheduler, _ []fwk.NodeInfo) {
			if _, done := s.Profiles[profileName].(withoutNominations); !done {
				s.Profiles[profileName] = withoutNominations{s.Profiles[profileName]}
			}
		}},
		"the queue's nominations go unseen": {fault: func(s *differential.Scheduler, _ []fwk.NodeInfo) {
			s.AnyNominated = func() bool { return false }
		}},
		"device classes go unseen": {fault: func(s *differential.Scheduler, _ []fwk.NodeInfo) {
			if _, done := s.Profiles[profileName].(withoutDevices); !done {
				s.Profiles[profileName] = withoutDevices{s.Profiles[profileName]}
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(20) {
				if compare(t, scenarios[cmp.Or(test.scenario, "default")], seed, test.fault, nil) != "" {
					t.Logf("noticed with seed %d", seed)
					return
				}
			}
			t.Error("no history showed a difference")
		})
	}
}

// These two blind the fast path only: upstream's plugins hold the real framework.
type (
	withoutNominations struct{ framework.Framework }
	withoutDevices     struct{ framework.Framework }
)

func (withoutNominations) NominatedPodsForNode(string) []fwk.PodInfo { return nil }
func (withoutDevices) SharedDRAManager() fwk.SharedDRAManager        { return nil }
