// Package recorder writes each scheduling decision on its pod.
//
// It observes upstream's algorithm (cycle.go), keeps the record in the pod's cycle state, and adds it to the
// Binding (binding.go, client.go). The API server copies a Binding's annotations to the pod in the write that sets
// the node. So a record costs no request, and the record of an attempt that fails is never stored.
package recorder

import (
	"fmt"

	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
)

// Setting is the pluginConfig entry for spec.tuning.recordPlacements.
// With true records are full, with false there are none, and without the entry records are reduced.
const Setting setting.Entry[setting.Toggle] = "PlimsollRecordPlacements"

// Install makes sched record its decisions, except for the profiles that turn that off. sched must have been built with client.
// Call Install before anything else that wraps SchedulePod, so that it sees what upstream's algorithm sees.
func Install(sched *scheduler.Scheduler, client *Client, c *config.KubeSchedulerConfiguration, revision string) error {
	r := &recorder{revision: revision, recordPlacements: map[string]*bool{}, extenders: watchExtenders(sched.Extenders, c.Extenders)}
	for i := range c.Profiles {
		name := c.Profiles[i].SchedulerName
		toggle, err := Setting.Read(&c.Profiles[i])
		if err != nil {
			return fmt.Errorf("profile %q: %w", name, err)
		}
		r.recordPlacements[name] = toggle.Enabled
		sched.Profiles[name] = newBindingFramework(sched.Profiles[name], client)
	}
	sched.SchedulePod = r.around(sched.SchedulePod)
	return nil
}

const recordKey fwk.StateKey = placement.Annotation

// recordState carries a record from the scheduling cycle to the binding cycle.
// Each attempt has a state of its own, and so has each placement that is tried for a pod group.
type recordState struct {
	placement.Record
}

// Clone shares the record, which does not change.
func (s *recordState) Clone() fwk.StateData { return s }
