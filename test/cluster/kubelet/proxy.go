package kubelet

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// ServeHTTP is the API server's way into the cluster's network: an HTTP CONNECT
// proxy that leads a Service's address to one of its ready pods, lets the
// network's own addresses through, and refuses all others.
func (k *Kubelet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target, err := k.route(r.Host)
	var upstream net.Conn
	if err == nil {
		upstream, err = net.Dial("tcp", target)
	}
	if err != nil {
		k.Log.Info("Cannot connect the API server", "to", r.Host, "err", err)
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer upstream.Close()
	downstream, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	defer downstream.Close()
	fmt.Fprint(downstream, "HTTP/1.1 200 OK\r\n\r\n")
	// An error while copying ends the connection, which is all that either side needs to know.
	go func() {
		_, _ = io.Copy(upstream, downstream)
		upstream.Close()
	}()
	_, _ = io.Copy(downstream, upstream)
}

func (k *Kubelet) route(hostPort string) (string, error) {
	wanted, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return "", err
	}
	if k.Network.Contains(wanted.Addr()) {
		return hostPort, nil
	}
	services, err := k.services.List(labels.Everything())
	if err != nil {
		return "", err
	}
	for _, service := range services {
		for _, port := range service.Spec.Ports {
			if service.Spec.ClusterIP == wanted.Addr().String() && port.Port == int32(wanted.Port()) {
				return k.endpoint(service, port)
			}
		}
	}
	return "", fmt.Errorf("%s is not an address in this cluster", hostPort)
}

func (k *Kubelet) endpoint(service *corev1.Service, port corev1.ServicePort) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	selector := labels.SelectorFromValidatedSet(service.Spec.Selector)
	for _, c := range k.containers {
		pod, err := k.podLister.Pods(service.Namespace).Get(c.pod.Name) // Its labels may have changed.
		selected := err == nil && pod.UID == c.pod.UID && !selector.Empty() && selector.Matches(labels.Set(pod.Labels))
		if selected && (service.Spec.PublishNotReadyAddresses || c.currentStatus().Ready) {
			return c.address(port.TargetPort)
		}
	}
	return "", fmt.Errorf("service %s/%s has no ready pod", service.Namespace, service.Name)
}
