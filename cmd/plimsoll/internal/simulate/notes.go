package simulate

import (
	"fmt"
	"strings"
)

// NoteReason is the kind of a Note.
type NoteReason string

const (
	// NoteAssumptions is in every result: it names what is never modelled.
	NoteAssumptions NoteReason = "Assumptions"
	// NoteSkippedObjects is for objects beside the workloads that make no pod here.
	NoteSkippedObjects NoteReason = "SkippedObjects"
	// NoteNoPods is for a workload whose controller would create no pod.
	NoteNoPods NoteReason = "NoPods"
	// NoteKubeVersion is for nodes that suggest another version than the one simulated.
	NoteKubeVersion NoteReason = "KubeVersion"
	// NoteSchedulerName is for a workload that does not name the profile as its scheduler.
	NoteSchedulerName NoteReason = "SchedulerName"
	// NoteNodeName is for a workload whose spec.nodeName was left out.
	NoteNodeName NoteReason = "NodeName"
	// NoteReplacedPods is for a workload that already runs in the cluster.
	NoteReplacedPods NoteReason = "ReplacedPods"
	// NoteWaitingPods is for the cluster's own pods that have no node yet.
	NoteWaitingPods NoteReason = "WaitingPods"
	// NoteMissingObjects is for objects that bear on the result but were not given or could not be read.
	NoteMissingObjects NoteReason = "MissingObjects"
	// NoteVolumes is for volumes that were left out of the decision.
	NoteVolumes NoteReason = "Volumes"
	// NoteDevices is for devices that dynamic resource allocation would provide.
	NoteDevices NoteReason = "Devices"
	// NotePreemption is for Pending pods that might evict others.
	NotePreemption NoteReason = "Preemption"
	// NotePodGroups is for parts of a PodGroup that were left out of the decision.
	NotePodGroups NoteReason = "PodGroups"
	// NotePermit is for pods that a permit plugin held back.
	NotePermit NoteReason = "Permit"
	// NoteExtenders is for a profile with extenders, which are never called.
	NoteExtenders NoteReason = "Extenders"
	// NoteBatching is for identical pods that a running scheduler would place from one sample of nodes.
	NoteBatching NoteReason = "Batching"
	// NoteTopologyKeyMissing is for a pod's own soft spread constraint whose key no node has.
	NoteTopologyKeyMissing NoteReason = "TopologyKeyMissing"
	// NoteRebalancing is for a repack whose moves a running scheduler would not make.
	NoteRebalancing NoteReason = "Rebalancing"
	// NoteShortHistory is for running workloads whose usage a load plugin does not know yet.
	NoteShortHistory NoteReason = "ShortHistory"
	// NoteLoad is for measured load that is absent, partial or from another source than the profile's.
	NoteLoad NoteReason = "Load"
)

const (
	assumptions = "Never modelled: admission webhooks and policies (such as sidecar injection), quotas, " +
		"autoscalers, preemption, and other schedulers at work."
	upstreamDefault = " The default scheduler is upstream's; your provider may configure it otherwise."
	unknownBudgets  = "PodDisruptionBudgets are unknown, and may keep more nodes in use"
)

// QualifiesSaving reports whether a repack's saving would mislead without the note.
func (n Note) QualifiesSaving() bool {
	return n.Reason == NoteRebalancing || strings.HasPrefix(n.Message, unknownBudgets)
}

// notes collects each Note once, however many pods and workloads give cause for it. The zero value is empty.
type notes struct {
	list []Note
	// positions has the place in list of each note, and of each workload that a note lists.
	positions map[noteKey]int
}

type noteKey struct {
	reason            NoteReason
	message, workload string
}

func (n *notes) addf(reason NoteReason, format string, args ...any) {
	n.add(Note{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (n *notes) aboutf(w *podSource, reason NoteReason, format string, args ...any) {
	n.add(Note{Reason: reason, Workloads: []string{w.String()}, Message: fmt.Sprintf(format, args...)})
}

func (n *notes) add(added ...Note) {
	if n.positions == nil {
		n.positions = map[noteKey]int{}
	}
	for _, note := range added {
		key := noteKey{reason: note.Reason, message: note.Message}
		i, seen := n.positions[key]
		if !seen {
			i, n.list = len(n.list), append(n.list, Note{Reason: note.Reason, Message: note.Message})
			n.positions[key] = i
		}
		for _, workload := range note.Workloads {
			key := noteKey{note.Reason, n.list[i].Message, workload}
			if _, listed := n.positions[key]; !listed {
				n.positions[key], n.list[i].Workloads = i, append(n.list[i].Workloads, workload)
			}
		}
	}
}
