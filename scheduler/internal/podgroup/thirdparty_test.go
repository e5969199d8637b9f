package podgroup

import (
	"testing"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"
)

func TestOnlyACustomPermitPluginMayScheduleOtherGangs(t *testing.T) {
	for name, want := range map[string]bool{"GangScheduling": false, "Coscheduling": true} {
		plugins := &config.Plugins{Permit: config.PluginSet{Enabled: []config.Plugin{{Name: name}}}}
		if got := mayHaveCustomGangs(plugins); got != want {
			t.Errorf("with %s at permit, got %t", name, got)
		}
	}
}
