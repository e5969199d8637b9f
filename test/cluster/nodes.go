package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/test/cluster/kubelet"
	"plimsoll.dev/plimsoll/test/cluster/process"
	"plimsoll.dev/plimsoll/test/fixture"
)

// SystemLabel marks the cluster's own nodes, as a label with the value "true" and
// as a taint. Pods in Namespace run there, and others do not.
const SystemLabel = "plimsoll.dev/local-system"

// SystemNodes is the number of the cluster's own nodes.
const SystemNodes = 2

func (c *LocalCluster) startKubelet(ctx context.Context) error {
	certificate, err := tls.LoadX509KeyPair(c.path(servingCertFile), c.path(servingKeyFile))
	if err != nil {
		return err
	}
	address, err := c.network.freePort()
	if err != nil {
		return err
	}
	podLogs := filepath.Join(c.LogDir(), "pods")
	if err := os.MkdirAll(podLogs, 0o700); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(c.LogDir(), "kubelet.log"))
	if err != nil {
		return err
	}
	c.onStop(func() { _ = log.Close() })
	config := rest.CopyConfig(c.Config)
	config.ContentType, config.UserAgent = runtime.ContentTypeProtobuf, "kubelet"
	c.kubelet, err = kubelet.Start(ctx, kubelet.Config{
		APIServer:   config,
		Dir:         c.path("pods"),
		LogDir:      podLogs,
		Network:     c.network.hosts,
		Port:        address.Port(),
		Certificate: certificate,
		Program:     c.programFor,
		InCluster:   c.options.InCluster,
		Log:         slog.New(slog.NewTextHandler(log, nil)),
	})
	if err != nil {
		return err
	}
	c.onStop(c.kubelet.Stop)
	go func() { _ = http.Serve(c.network.proxy, c.kubelet) }() // Until Stop closes the listener.
	return nil
}

// programFor runs any image named plimsoll, whatever its registry, tag or digest.
func (c *LocalCluster) programFor(container *corev1.Container) string {
	program, listed := c.options.Programs[container.Image]
	name, _, _ := strings.Cut(path.Base(container.Image), "@")
	if name, _, _ = strings.Cut(name, ":"); listed || name != "plimsoll" {
		return program
	}
	if c.options.PretendSchedulers && slices.Contains(slices.Concat(container.Command, container.Args), "scheduler") {
		return ""
	}
	return c.Program("plimsoll")
}

func (c *LocalCluster) addSystemNodes(ctx context.Context) error {
	for i := range SystemNodes {
		node := fixture.Node(fmt.Sprint("system-", i+1),
			fixture.Capacity("cpu", "64"), fixture.Capacity("memory", "256Gi"), fixture.Capacity("pods", "1000"),
			fixture.NodeLabel(SystemLabel, "true"), fixture.Taint(SystemLabel, corev1.TaintEffectNoSchedule), fixture.Load(0))
		if err := c.Client.Create(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

// PodLog returns the output of every run of a pod that has really run, even if it is gone.
func (c *LocalCluster) PodLog(pod *corev1.Pod) (string, error) {
	log, err := os.ReadFile(c.kubelet.LogFile(pod.Namespace, pod.Name))
	return string(log), err
}

// PodLogsSince returns the last lines of each pod's log that has grown since a time, under headings.
func (c *LocalCluster) PodLogsSince(since time.Time, lines int) string {
	var report strings.Builder
	entries, err := os.ReadDir(c.kubelet.LogDir)
	if err != nil {
		return err.Error()
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().Before(since) {
			continue
		}
		log, err := os.ReadFile(filepath.Join(c.kubelet.LogDir, entry.Name()))
		if err != nil {
			log = []byte(err.Error())
		}
		fmt.Fprintf(&report, "==> %s <==\n%s\n\n", entry.Name(), process.Tail(log, lines))
	}
	return report.String()
}

// PodPID returns the id of the process that a pod is running now.
func (c *LocalCluster) PodPID(pod *corev1.Pod) (int, error) {
	p, err := c.kubelet.Process(pod.Namespace, pod.Name)
	if err != nil {
		return 0, err
	}
	return p.PID(), nil
}

// SignalPod sends a signal to a pod's process. If that ends it, it is restarted like any container.
func (c *LocalCluster) SignalPod(pod *corev1.Pod, signal syscall.Signal) error {
	p, err := c.kubelet.Process(pod.Namespace, pod.Name)
	if err != nil {
		return err
	}
	return p.Signal(signal)
}
