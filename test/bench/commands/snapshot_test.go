package commands

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const podsPerNode = 30

// item is an object of a snapshot: a file in testdata, and the placeholders to replace in it.
type item struct {
	file         string
	replacements []string
}

// generate makes nodes of three sizes in three zones, unevenly and on average about half full. Each has a DaemonSet's pod.
// The Deployments' sizes are log-normal, with a median of 10. One in five has a budget, and one budget in 20 allows no eviction.
func generate(nodes int) (items []item) {
	random := rand.New(rand.NewPCG(1, 1))
	pod := func(controller string, app, node, milliCPU, memoryMi int) item {
		return item{"pod.yaml", []string{
			"$controller", controller, "$team", fmt.Sprint("team-", app%50), "$app", fmt.Sprint("service-", app), "$number", fmt.Sprint(len(items)),
			"$node", fmt.Sprint("node-", node), "$cpu", fmt.Sprint(milliCPU), "$memory", fmt.Sprint(memoryMi),
		}}
	}
	var hostOfCPU []int
	for node := range nodes {
		cpus := 8 << random.IntN(3)
		items = append(items, item{"node.yaml", []string{
			"$node", fmt.Sprint("node-", node), "$zone", fmt.Sprintf("eu-west-1%c", 'a'+node%3), "$cpus", fmt.Sprint(cpus), "$memory", fmt.Sprint(4 * cpus),
		}})
		for range cpus {
			hostOfCPU = append(hostOfCPU, node)
		}
	}
	for node := range nodes {
		items = append(items, pod("DaemonSet", 0, node, 100, 128))
	}
	for app, left := 1, nodes*(podsPerNode-1); left > 0; app++ {
		replicas, milliCPU, memoryMi := min(1+int(9*math.Exp(random.NormFloat64())), left), 50*(1+random.IntN(11)), 128*(1+random.IntN(14))
		for range replicas {
			items = append(items, pod("ReplicaSet", app, hostOfCPU[random.IntN(len(hostOfCPU))], milliCPU, memoryMi))
		}
		if left -= replicas; app%5 == 0 {
			items = append(items, item{"budget.yaml", []string{
				"$team", fmt.Sprint("team-", app%50), "$app", fmt.Sprint("service-", app), "$unavailable", fmt.Sprint(25 * min(app%100, 1)),
			}})
		}
	}
	return items
}

// format is a way in which "kubectl get --show-managed-fields" prints a List.
type format struct {
	start, separator, end string
	marshal               func(any) ([]byte, error)
}

var formats = map[string]format{
	"json": {
		"{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n        ", ",\n        ", "\n    ],\n    \"kind\": \"List\"\n}\n",
		func(object any) ([]byte, error) { return json.MarshalIndent(object, "        ", "    ") },
	},
	"yaml": {"apiVersion: v1\nitems:\n", "", "kind: List\n", func(object any) ([]byte, error) { return yaml.Marshal([]any{object}) }},
}

func (f format) write(to io.Writer, items []item) error {
	out, templates := bufio.NewWriterSize(to, 1<<20), map[string]string{}
	before := f.start
	for _, item := range items {
		if templates[item.file] == "" {
			object, err := withManagedFields(item.file)
			if err != nil {
				return err
			}
			text, _ := f.marshal(object) // It was decoded from JSON.
			templates[item.file] = string(text)
		}
		_, _ = out.WriteString(before) // Flush repeats the error.
		_, _ = strings.NewReplacer(item.replacements...).WriteString(out, templates[item.file])
		before = f.separator
	}
	_, _ = out.WriteString(f.end)
	return out.Flush()
}

func saveSnapshot(b *testing.B, format string, nodes int) string {
	b.Helper()
	file, err := os.Create(filepath.Join(b.TempDir(), "snapshot."+format))
	must(b, err)
	must(b, formats[format].write(file, generate(nodes)))
	must(b, file.Close())
	return file.Name()
}

func withManagedFields(file string) (object map[string]any, _ error) {
	text, err := os.ReadFile(filepath.Join("testdata", filepath.Clean(file)))
	if err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal(text, &object); err != nil {
		return nil, err
	}
	metadata := object["metadata"].(map[string]any)
	entry := func(manager string, fields map[string]any) map[string]any {
		return map[string]any{
			"apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fieldSet(fields), "manager": manager, "operation": "Update", "time": "2026-02-27T14:02:17Z",
		}
	}
	metadata["managedFields"] = []any{
		entry("kube-controller-manager", map[string]any{"metadata": metadata, "spec": object["spec"]}),
		entry("kubelet", map[string]any{"status": object["status"]}),
	}
	return object, nil
}

// fieldSet names a value's fields as an API server does. A list whose entries have no name or type is one field.
func fieldSet(value any) map[string]any {
	set := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			set["f:"+key] = fieldSet(field)
		}
	case []any:
		for _, entry := range value {
			fields, _ := entry.(map[string]any)
			for _, key := range []string{"name", "type"} {
				if id, ok := fields[key]; ok {
					set["."], set[fmt.Sprintf("k:{%q:%q}", key, id)] = struct{}{}, fieldSet(entry)
				}
			}
		}
	}
	return set
}
