package fastpath

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"plimsoll.dev/plimsoll/scheduler/internal/setting"
)

// Setting is the pluginConfig entry that keeps a profile on the stock path.
const Setting setting.Entry[setting.Toggle] = "PlimsollFastPath"

func argsOf(profile *config.KubeSchedulerProfile, name string) runtime.Object {
	for _, entry := range profile.PluginConfig {
		if entry.Name == name {
			return entry.Args
		}
	}
	return nil
}
