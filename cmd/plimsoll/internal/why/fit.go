package why

import (
	"context"
	"errors"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
)

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	return resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{UseStatusResources: true})
}

// demandOf includes the pod's share of a node's limit on pods.
func demandOf(pod *corev1.Pod) corev1.ResourceList {
	return quota.Add(requestsOf(pod), corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")})
}

// nearestFit returns the node that lacks the smallest share of the pod's requests, among those that its selectors and tolerations allow.
func (c *Client) nearestFit(ctx context.Context, pod *corev1.Pod) (*Fit, error) {
	nodes, err := c.core.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	requested := map[string]corev1.ResourceList{}
	err = c.eachPod(ctx, metav1.NamespaceAll, "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed", func(other *corev1.Pod) {
		requested[other.Spec.NodeName] = quota.Add(requested[other.Spec.NodeName], demandOf(other))
	})
	if err != nil {
		return nil, err
	}
	var nearest *Fit
	least, demand, selectors := math.Inf(1), demandOf(pod), nodeaffinity.GetRequiredNodeAffinity(pod)
	for i := range nodes.Items {
		node := &nodes.Items[i]
		// A cordoned node has a taint too.
		_, tainted := corev1helpers.FindMatchingUntoleratedTaint(klog.FromContext(ctx), node.Spec.Taints, pod.Spec.Tolerations, helper.DoNotScheduleTaintsFilterFunc(), true)
		if matches, _ := selectors.Match(node); !matches || tainted { // An invalid selector matches nothing, as in a scheduler.
			continue
		}
		fit, lacking := &Fit{Node: node.Name, Free: corev1.ResourceList{}}, 0.0
		free := quota.SubtractWithNonNegativeResult(node.Status.Allocatable, requested[node.Name])
		for name, needed := range demand {
			if has := free[name]; has.Cmp(needed) < 0 {
				fit.Free[name], lacking = has, lacking+1-has.AsApproximateFloat64()/needed.AsApproximateFloat64()
			}
		}
		if lacking < least {
			nearest, least = fit, lacking
		}
	}
	if nearest == nil {
		return nil, errors.New("the pod's nodeSelector, node affinity and tolerations allow no node")
	}
	return nearest, nil
}
