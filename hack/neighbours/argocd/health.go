package main

import (
	"github.com/argoproj/gitops-engine/pkg/health"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	luajson "layeh.com/gopher-json"
)

// healthScript is the file of the health check for profiles.
type healthScript string

// GetResourceHealth runs the script in Argo CD's interpreter, with none of the libraries that Argo CD withholds.
func (s healthScript) GetResourceHealth(object *unstructured.Unstructured) (*health.HealthStatus, error) {
	if object.GetKind() != "SchedulerProfile" {
		return nil, nil
	}
	vm := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer vm.Close()
	lua.OpenBase(vm)
	text, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	value, err := luajson.Decode(vm, text)
	if err != nil {
		return nil, err
	}
	vm.SetGlobal("obj", value)
	if err := vm.DoFile(string(s)); err != nil {
		return nil, err
	}
	result := vm.CheckTable(-1)
	return &health.HealthStatus{
		Status:  health.HealthStatusCode(lua.LVAsString(result.RawGetString("status"))),
		Message: lua.LVAsString(result.RawGetString("message")),
	}, nil
}
