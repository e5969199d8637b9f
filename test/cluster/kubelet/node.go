package kubelet

import (
	"context"
	"crypto/tls"
	"log/slog"
	"maps"
	"net/http"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// machine is what stands behind a Node.
type machine struct {
	address netip.Addr
	meter   meter
	// stopServing is set while the node serves logs and metrics.
	stopServing context.CancelFunc
}

func (k *Kubelet) syncNode(ctx context.Context, name cache.ObjectName) error {
	node, err := k.nodeLister.Get(name.Name)
	if apierrors.IsNotFound(err) {
		k.forgetMachine(name.Name)
		return nil
	} else if err != nil {
		return err
	}
	m, err := k.machineFor(node.Name)
	if err != nil {
		return err
	}
	// Status is written once, with no heartbeats, so that nodes are cheap and later edits stay.
	addresses := []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: m.address.String()}}
	if !slices.Equal(node.Status.Addresses, addresses) {
		return k.register(ctx, node.DeepCopy(), addresses)
	}
	return k.syncServer(ctx, node, m)
}

func (k *Kubelet) machineFor(node string) (*machine, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.machines[node] == nil {
		address, err := k.nextAddress()
		if err != nil {
			return nil, err
		}
		k.machines[node] = &machine{address: address}
	}
	return k.machines[node], nil
}

func (k *Kubelet) forgetMachine(node string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if m := k.machines[node]; m != nil && m.stopServing != nil {
		m.stopServing()
	}
	delete(k.machines, node)
}

// register makes a node Ready, and gives it whatever basic capacity it does not state.
func (k *Kubelet) register(ctx context.Context, node *corev1.Node, addresses []corev1.NodeAddress) error {
	now := metav1.Now()
	status := &node.Status
	status.Addresses = addresses
	status.DaemonEndpoints.KubeletEndpoint.Port = int32(k.Port)
	status.Conditions = []corev1.NodeCondition{{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
		LastHeartbeatTime: now, LastTransitionTime: now,
	}}
	status.Capacity = merged(DefaultCapacity(), status.Capacity)
	status.Allocatable = merged(status.Capacity, status.Allocatable)
	// No machine has less than it can allocate. Karpenter's kwok provider states its pods' requests as the capacity.
	for name, allocatable := range status.Allocatable {
		if allocatable.Cmp(status.Capacity[name]) > 0 {
			status.Capacity[name] = allocatable
		}
	}
	_, err := k.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	return err
}

// DefaultCapacity returns what a node has unless it says otherwise.
func DefaultCapacity() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("4"),
		corev1.ResourceMemory: resource.MustParse("16Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
}

func merged(defaults, stated corev1.ResourceList) corev1.ResourceList {
	all := defaults.DeepCopy()
	maps.Copy(all, stated)
	return all
}

// syncServer keeps a node serving for as long as it has a load to report.
func (k *Kubelet) syncServer(ctx context.Context, node *corev1.Node, m *machine) error {
	load, reported := k.loadOf(node)
	if !reported {
		if m.stopServing != nil {
			m.stopServing()
			m.stopServing = nil
		}
		return nil
	}
	m.meter.set(load)
	if m.stopServing != nil {
		return nil
	}
	listener, err := tls.Listen("tcp", netip.AddrPortFrom(m.address, k.Port).String(),
		&tls.Config{Certificates: []tls.Certificate{k.Certificate}})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics/resource", m.meter.serve(m.meter.writeResourceMetrics))
	mux.HandleFunc("GET /metrics/cadvisor", m.meter.serve(m.meter.writeCAdvisor))
	mux.HandleFunc("GET /metrics", m.meter.serve(m.meter.writeNodeExporter))
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.serveLog)
	server := &http.Server{Handler: mux, ErrorLog: slog.NewLogLogger(k.Log.Handler(), slog.LevelInfo)}
	ctx, m.stopServing = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	k.goroutines.Go(func() { _ = server.Serve(listener) })
	return nil
}

// serveLog answers kubectl logs.
func (k *Kubelet) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.URL.RawQuery != "" {
		http.Error(w, "the stand-in kubelet serves whole logs only; drop kubectl's options", http.StatusBadRequest)
		return
	}
	http.ServeFile(w, r, k.LogFile(r.PathValue("namespace"), r.PathValue("pod")))
}
