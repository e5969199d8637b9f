package objects

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestSchedulersGetTheProxyAsTheOperatorDeclaresIt(t *testing.T) {
	const (
		fromSecret = `valueFrom: {secretKeyRef: {name: proxy, key: value}}`
		sources    = `envFrom: [{secretRef: {name: proxy}}, {configMapRef: {name: other}}]`
		own        = `{name: POD_IP, value: scheduler}`
	)
	for name, test := range map[string]struct {
		operator string
		set      map[string]string
		want     string
	}{
		"no proxy": {operator: `{env: [{name: GOGC, value: "50"}], ` + sources + `}`, want: `{env: [` + own + `]}`},
		"values, in either case": {
			operator: `{env: [{name: https_proxy, value: a}, {name: GOGC, value: "50"}, {name: NO_PROXY, value: b}], ` + sources + `}`,
			set:      map[string]string{"https_proxy": "a", "NO_PROXY": "b"},
			want:     `{env: [` + own + `, {name: https_proxy, value: a}, {name: NO_PROXY, value: b}]}`,
		},
		"a Secret's key": {
			operator: `{env: [{name: HTTPS_PROXY, ` + fromSecret + `}]}`,
			set:      map[string]string{"HTTPS_PROXY": "http://me:hunter2@proxy"},
			want:     `{env: [` + own + `, {name: HTTPS_PROXY, ` + fromSecret + `}]}`,
		},
		"references to other variables": {
			operator: `{env: [{name: POD_IP, value: operator}, {name: PASSWORD, ` + fromSecret + `}, {name: LOGIN, value: "me:$(PASSWORD)"},
				{name: ESCAPED, value: a}, {name: HTTP_PROXY, value: "http://$(LOGIN)@proxy"}, {name: NO_PROXY, value: "$(POD_IP),$$(ESCAPED)"}]}`,
			want: `{env: [` + own + `, {name: PASSWORD, ` + fromSecret + `}, {name: LOGIN, value: "me:$(PASSWORD)"},
				{name: HTTP_PROXY, value: "http://$(LOGIN)@proxy"}, {name: NO_PROXY, value: "$(POD_IP),$$(ESCAPED)"}]}`,
		},
		"declared twice": {
			operator: `{env: [{name: HTTP_PROXY, value: first}, {name: HTTP_PROXY, value: last}]}`,
			want:     `{env: [` + own + `, {name: HTTP_PROXY, value: last}]}`,
		},
		"a whole Secret": {
			operator: `{` + sources + `}`,
			set:      map[string]string{"HTTPS_PROXY": "http://me:hunter2@proxy"},
			want:     `{env: [` + own + `], ` + sources + `}`,
		},
		"a reference into a whole Secret": {
			operator: `{env: [{name: HTTP_PROXY, value: "http://$(LOGIN)@proxy"}], ` + sources + `}`,
			set:      map[string]string{"LOGIN": "me:hunter2", "HTTP_PROXY": "http://me:hunter2@proxy"},
			want:     `{env: [` + own + `, {name: HTTP_PROXY, value: "http://$(LOGIN)@proxy"}], ` + sources + `}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			parse := func(text string) *corev1.Container {
				var container corev1.Container
				must(t, yaml.UnmarshalStrict([]byte(text), &container))
				return &container
			}
			got := parse(`{env: [` + own + `]}`)
			proxyOf(parse(test.operator), func(name string) string { return test.set[name] }).addTo(got)
			if diff := cmp.Diff(parse(test.want), got); diff != "" {
				t.Errorf("the scheduler's container (-want +got):\n%s", diff)
			}
		})
	}
}
