// Package recorder writes each scheduling decision on its pod.
//
// It observes upstream's algorithm (cycle.go), keeps the record in the pod's cycle state, and adds it to the
// Binding (binding.go). The API server copies a Binding's annotations to the pod in the write that sets
// the node. So a record costs no request, and the record of an attempt that fails is never stored.
package recorder

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"plimsoll.dev/plimsoll/internal/placement"
	"plimsoll.dev/plimsoll/scheduler/internal/hook"
	"plimsoll.dev/plimsoll/scheduler/internal/plugin"
	"plimsoll.dev/plimsoll/scheduler/internal/setting"
)

// Setting is the pluginConfig entry for spec.tuning.recordPlacements.
// With true records are full, with false there are none, and without the entry records are reduced.
const Setting setting.Entry[setting.Toggle] = "PlimsollRecordPlacements"

// recorder needs no lock. Only scheduling cycles change it, and they run one at a time.
type recorder struct {
	client *Client
	// recordPlacements has each profile's setting.
	recordPlacements map[string]*bool
	// hasCustomBinder is true for each profile in which a plugin may bind a pod before DefaultBinder is asked.
	hasCustomBinder map[string]bool
	extenders       *extenders
	builtIn         plugin.Instances
	// lastScored is the pod whose ranking of the nodes upstream's batch holds, if it holds one.
	lastScored types.NamespacedName
}

// Hooks record a scheduler's decisions, except for the profiles that turn that off. The scheduler must have been built with c.
func (c *Client) Hooks(_ context.Context, s *hook.Scheduler) (hook.Hooks, error) {
	r := &recorder{client: c, builtIn: s.BuiltIn, recordPlacements: map[string]*bool{}, hasCustomBinder: map[string]bool{}, extenders: newExtenders(s.Config.Extenders)}
	for i := range s.Config.Profiles {
		name := s.Config.Profiles[i].SchedulerName
		toggle, err := Setting.Read(&s.Config.Profiles[i])
		if err != nil {
			return hook.Hooks{}, fmt.Errorf("profile %q: %w", name, err)
		}
		r.recordPlacements[name] = toggle.Enabled
		// A framework has at least one bind plugin.
		r.hasCustomBinder[name] = s.Profiles[name].ListPlugins().Bind.Enabled[0].Name != names.DefaultBinder
	}
	return hook.Hooks{Choose: r.choose, Extender: r.extenders.watch, PreBind: r.removeOldRecord, Bind: c.attach}, nil
}

const recordKey fwk.StateKey = placement.Annotation

// recordState carries a record from the scheduling cycle to the binding cycle.
// Each attempt has a state of its own, and so has each placement that is tried for a pod group.
type recordState struct {
	placement.Record
}

// Clone shares the record, which does not change.
func (s *recordState) Clone() fwk.StateData { return s }
