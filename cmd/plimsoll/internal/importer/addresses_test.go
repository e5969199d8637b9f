package importer

import (
	"fmt"
	"strings"
	"testing"
)

func TestAddressesThatMeanAnotherServerNow(t *testing.T) {
	const (
		ownPod    = "is the scheduler's own pod"
		namespace = "is looked up in the operator's namespace now"
		byLoad    = "profiles: [{schedulerName: a, plugins: {score: {enabled: [{name: TargetLoadPacking}]}}, pluginConfig: [{name: TargetLoadPacking, args: %s}]}]"
	)
	for field, config := range map[string]string{
		"urlPrefix":      "profiles: [{schedulerName: a}]\nextenders: [{urlPrefix: %q, filterVerb: filter}]",
		"watcherAddress": fmt.Sprintf(byLoad, "{watcherAddress: %q}"),
		"address":        fmt.Sprintf(byLoad, "{metricProvider: {type: Prometheus, address: %q}}"),
	} {
		for host, want := range map[string]string{
			"127.0.0.1": ownPod, "[::1]": ownPod, "localhost": ownPod, "0.0.0.0": ownPod,
			"gpu": namespace, "gpu.kube-system": "", "10.0.0.1": "", "[fd00::1]": "",
		} {
			t.Run(field+" "+host, func(t *testing.T) {
				result := importText(t, header("v1")+fmt.Sprintf(config, "http://"+host+":8888"), "")
				if len(result.Errors) > 0 {
					t.Fatal(result.Errors.Err())
				}
				got := ""
				for _, note := range result.Notes {
					if strings.HasSuffix(note.Field, "."+field) {
						got = note.Message
					}
				}
				for _, warning := range result.Warnings["a"] {
					if strings.HasSuffix(warning.Field, "."+field) {
						got += warning.Message
					}
				}
				if (got == "") != (want == "") || strings.Count(got, want) != 1 {
					t.Errorf("got %q, want %q once", got, want)
				}
			})
		}
	}
}
