package objects

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"
)

// proxyVariables are those that Go's HTTP clients read.
var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}

// proxySettings are the parts of the operator's container that give it its proxy variables.
// A proxy's URL can hold a password, so they go nowhere but into schedulers' pod templates.
type proxySettings struct {
	env     []corev1.EnvVar
	envFrom []corev1.EnvFromSource
}

// proxyOf copies the variables as the container declares them, so that a value from a Secret stays in that Secret.
// getenv reads the container's actual environment.
func proxyOf(container *corev1.Container, getenv func(string) string) proxySettings {
	var proxy proxySettings
	wanted, copied := sets.New(proxyVariables...), sets.New[string]()
	// A value such as http://$(USER):$(PASSWORD)@proxy needs variables that are declared before it.
	for _, variable := range slices.Backward(container.Env) {
		if !wanted.Has(variable.Name) || copied.Has(variable.Name) {
			continue
		}
		wanted.Delete(variable.Name)
		copied.Insert(variable.Name)
		proxy.env = append(proxy.env, variable)
		expansion.Expand(variable.Value, func(name string) string {
			wanted.Insert(name)
			return ""
		})
	}
	slices.Reverse(proxy.env)

	// The operator may not read the sources, so it cannot tell which of them has the variable.
	if slices.ContainsFunc(wanted.UnsortedList(), func(name string) bool { return getenv(name) != "" }) {
		proxy.envFrom = container.EnvFrom
	}
	return proxy
}

// addTo leaves alone the variables that the container has already, such as POD_IP.
func (p proxySettings) addTo(container *corev1.Container) {
	container.EnvFrom = p.envFrom
	for _, variable := range p.env {
		if !hasVariable(container, variable.Name) {
			container.Env = append(container.Env, variable)
		}
	}
}
