package profile

import (
	"fmt"
	"strings"
	"testing"

	"plimsoll.dev/plimsoll/internal/featuregates"
)

func TestDisablingPreemptionAtPostFilterAppliesToGroups(t *testing.T) {
	const (
		preemption = "[{name: DefaultPreemption}]"
		off        = "postFilter: {disabled: " + preemption + "}"
		allOff     = `postFilter: {disabled: [{name: "*"}]}`
	)
	cases := map[string]struct{ plugins, want string }{
		"by name":                    {off, "DynamicResources"},
		"by the wildcard":            {allOff, "DynamicResources"},
		"in spite of multiPoint":     {off + ", multiPoint: {enabled: " + preemption + "}", "DynamicResources"},
		"under multiPoint":           {"multiPoint: {disabled: " + preemption + "}", "DynamicResources"},
		"with other group settings":  {off + ", podGroupPostFilter: {disabled: [{name: DynamicResources}]}", ""},
		"but enabled for groups":     {allOff + ", podGroupPostFilter: {enabled: " + preemption + "}", "DefaultPreemption DynamicResources"},
		"but enabled again":          {`postFilter: {disabled: [{name: "*"}], enabled: ` + preemption + "}", "DynamicResources DefaultPreemption"},
		"another plugin is disabled": {"postFilter: {disabled: [{name: DynamicResources}]}", "DynamicResources DefaultPreemption"},
	}
	for _, gangs := range []bool{true, false} {
		for name, tc := range cases {
			t.Run(fmt.Sprintf("%s/GenericWorkload=%t", name, gangs), func(t *testing.T) {
				setGates(t, featuregates.Gates{"GenericWorkload": gangs})
				resolved := mustResolve(t, parseSpec(t, "plugins: {"+tc.plugins+"}"))
				if got := strings.Join(orderByPoint(&resolved.Plugins)[podGroupPostFilter], " "); got != tc.want {
					t.Errorf("podGroupPostFilter runs %q, want %q", got, tc.want)
				}
			})
		}
	}
}
