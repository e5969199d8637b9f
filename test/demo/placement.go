package main

import (
	"context"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	replicas = 12
	nodeCPUs = 8
	// podPercent is each pod's request and limit, as a share of a node's CPU.
	podPercent = 5
)

var podCPU = fmt.Sprint(nodeCPUs*10*podPercent, "m")

// The zones are of unequal size, so that even nodes do not make even zones.
var nodes = []struct {
	name, zone string
	load       float64
}{
	{"node-1", "zone-a", 53}, {"node-2", "zone-a", 3}, {"node-3", "zone-a", 33},
	{"node-4", "zone-b", 48}, {"node-5", "zone-b", 13},
	{"node-6", "zone-c", 88},
}

func (d *demo) addNodes(ctx context.Context) error {
	d.heading("Six nodes, and three profiles with a scheduler each")
	d.say("Adding %d nodes in 3 zones. Two more run Plimsoll's own pods.\n", len(nodes))
	for _, node := range nodes {
		object := fixture.Node(node.name, fixture.Capacity("cpu", strconv.Itoa(nodeCPUs)), fixture.Zone(node.zone), fixture.Load(node.load))
		if err := d.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// schedulers names the default scheduler and then the profiles.
func (d *demo) schedulers() []string {
	names := []string{corev1.DefaultSchedulerName}
	for _, object := range d.profiles {
		names = append(names, object.Name)
	}
	return names
}

func (d *demo) showPlacement(ctx context.Context) error {
	d.heading("Where the pods went")
	d.say("Each scheduler in turn got the same Deployment on the same empty nodes: %d pods,\n"+
		"each %d%% of a node's CPU. The load is what the nodes report to metrics-server.\n", replicas, podPercent)
	var placements []map[string]int
	for _, scheduler := range d.schedulers() {
		counts, err := d.place(ctx, scheduler)
		if err != nil {
			return err
		}
		placements = append(placements, counts)
	}
	row := func(place string, cells ...string) []string {
		cells = append([]string{place}, cells...)
		for _, counts := range placements {
			cells = append(cells, strconv.Itoa(counts[place]))
		}
		return cells
	}

	rows := [][]string{append([]string{"NODE", "ZONE", "LOAD"}, d.schedulers()...)}
	for _, node := range nodes {
		rows = append(rows, row(node.name, node.zone, fmt.Sprintf("%g%%", node.load)))
	}
	rows = append(rows, make([]string, len(rows[0])))
	for i, node := range nodes {
		if i == 0 || node.zone != nodes[i-1].zone {
			rows = append(rows, append([]string{"all of"}, row(node.zone, "")...))
		}
	}
	if err := d.table(rows); err != nil {
		return err
	}
	d.say(`
default-scheduler   sees requests, not load, and so uses the busiest node like any other.
scheduler-plugins   is the profile from that project's guides. It packs, and keeps off the busiest node.
zone-spread         evens out the zones.
load-packing        is the short form of scheduler-plugins. Both fill busy nodes up to 70%%, with at most a quarter of the replicas on each.`)
	return nil
}

// place replaces the workload with one for this scheduler, and returns the number of pods by node and by zone.
func (d *demo) place(ctx context.Context, scheduler string) (map[string]int, error) {
	if err := d.removeWorkload(ctx); err != nil {
		return nil, err
	}
	deployment := fixture.Deployment(metav1.NamespaceDefault, "web", scheduler, replicas, fixture.Request("cpu", podCPU), fixture.Limit("cpu", podCPU))
	if err := d.Client.Create(ctx, deployment); err != nil {
		return nil, err
	}
	pods, err := d.awaitPods(ctx, replicas)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", scheduler, err)
	}
	counts := map[string]int{}
	for _, pod := range pods {
		counts[pod.Spec.NodeName]++
	}
	for _, node := range nodes {
		counts[node.zone] += counts[node.name]
	}
	return counts, nil
}

func (d *demo) removeWorkload(ctx context.Context) error {
	if err := d.Client.DeleteAllOf(ctx, &appsv1.Deployment{}, client.InNamespace(metav1.NamespaceDefault)); err != nil {
		return err
	}
	_, err := d.awaitPods(ctx, 0)
	return err
}

// awaitPods waits until exactly count of the workload's pods are bound.
func (d *demo) awaitPods(ctx context.Context, count int) ([]corev1.Pod, error) {
	var bound corev1.PodList
	err := d.Await(ctx, "pods", func(ctx context.Context) error {
		err := d.Client.List(ctx, &bound, client.InNamespace(metav1.NamespaceDefault),
			client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("spec.nodeName", "")})
		if err == nil && len(bound.Items) != count {
			return fmt.Errorf("%d are bound, not %d", len(bound.Items), count)
		}
		return err
	})
	return bound.Items, err
}
