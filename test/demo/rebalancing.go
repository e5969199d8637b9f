package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

// showRebalancing has the sample pack pods that the default scheduler has placed.
func (d *demo) showRebalancing(ctx context.Context) error {
	const name, workloads, replicas = "rebalancing", 4, 2
	d.heading("Rebalancing: the packing without a rollout")
	if err := d.removeWorkload(ctx); err != nil {
		return err
	}
	for i := range workloads {
		deployment := fixture.Deployment(metav1.NamespaceDefault, fmt.Sprint("app-", i), "", replicas,
			fixture.Request("cpu", podCPU), fixture.Limit("cpu", podCPU))
		if err := d.Client.Create(ctx, deployment); err != nil {
			return err
		}
	}
	before, err := d.awaitPods(ctx, workloads*replicas)
	if err != nil {
		return err
	}
	d.say("The default scheduler has placed %d Deployments of %d pods. Rebalancing usually waits\n"+
		"10 minutes before it moves a pod. Here it waits a second.\n", workloads, replicas)
	for _, args := range [][]string{
		{"label", "namespace", metav1.NamespaceDefault, v1alpha1.ProfileLabel + "=" + name},
		{"apply", "-f", "config/samples/" + name + ".yaml"},
		{"patch", "schedulerprofile", name, "--type=merge", "-p", `{"spec":{"rebalancing":{"stabilizationWindowSeconds":1}}}`},
	} {
		if err := d.kubectl(args...); err != nil {
			return err
		}
	}

	var profile v1alpha1.SchedulerProfile
	err = d.Await(ctx, "rebalancing", func(ctx context.Context) error {
		err := d.Client.Get(ctx, client.ObjectKey{Name: name}, &profile)
		if status := profile.Status.Rebalancing; err == nil && (status == nil || status.Evictions == 0 || status.FreeableNodes > 0) {
			return fmt.Errorf("its status is %+v", status)
		}
		return err
	})
	if err != nil {
		return err
	}
	after, err := d.awaitPods(ctx, workloads*replicas)
	if err != nil {
		return err
	}
	d.say("Nodes in use by these pods: %d before, %d after %d moves.", countNodes(before), countNodes(after), profile.Status.Rebalancing.Evictions)
	return nil
}

func countNodes(pods []corev1.Pod) int {
	names := sets.New[string]()
	for _, pod := range pods {
		names.Insert(pod.Spec.NodeName)
	}
	return names.Len()
}
