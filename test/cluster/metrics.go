package cluster

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os/exec"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/test/cluster/kubelet"
)

const (
	metricsServerName = "metrics-server"
	prometheusName    = "prometheus"
	metricsAPIFile    = "metrics-api.yaml"
)

// metricsAPI registers metrics-server with the aggregation layer. The Service is an
// ExternalName, because any other kind needs Endpoints, which may not be on loopback.
const metricsAPI = `apiVersion: v1
kind: Service
metadata: {name: metrics-server, namespace: kube-system}
spec: {type: ExternalName, externalName: %q}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: metrics-server, namespace: kube-system, port: %d}
  caBundle: %s
`

// prometheusJob yields series whose instance is address:port, as a plain node-exporter job does.
const prometheusJob = `- job_name: %q
  metrics_path: %q
  scheme: https
  tls_config: {ca_file: %q, server_name: %q}
  kubernetes_sd_configs:
  - {role: node, kubeconfig_file: %q}
  relabel_configs:
  - {action: keep, source_labels: [__meta_kubernetes_node_annotationpresent_plimsoll_dev_local_cpu_percent], regex: "true"}
  - {action: keep, source_labels: [__address__], regex: '127\.[0-9.]+:%d'}
  - {source_labels: [__address__], target_label: instance}
`

// SetNodeLoad makes a node report that percent of its CPU capacity is in use, besides what its pods use.
// A node reports nothing until it has been given a load, here or with fixture.Load.
func (c *LocalCluster) SetNodeLoad(ctx context.Context, node string, percent float64) error {
	return c.annotateLoad(ctx, node, fmt.Sprintf(`"%g"`, percent))
}

// ClearNodeLoad makes a node stop answering scrapes.
func (c *LocalCluster) ClearNodeLoad(ctx context.Context, node string) error {
	return c.annotateLoad(ctx, node, "null")
}

func (c *LocalCluster) annotateLoad(ctx context.Context, node, valueJSON string) error {
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %s}}}`, kubelet.LoadAnnotation, valueJSON)
	_, err := c.Clientset.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// StartMetricsServer serves metrics.k8s.io from the real metrics-server, unless it runs already.
// It scrapes at once and then every 10 seconds, its minimum, and shows a load after two scrapes.
func (c *LocalCluster) StartMetricsServer(ctx context.Context) error {
	if c.servers[metricsServerName] != nil {
		return nil
	}
	if err := c.make(ctx, "bin/"+metricsServerName); err != nil {
		return err
	}
	c.progress("Starting metrics-server")
	address, err := c.network.freePort()
	if err != nil {
		return err
	}
	cmd := exec.Command(c.Program(metricsServerName), append(c.servingArgs(address),
		"--kubeconfig="+c.Kubeconfig, "--authentication-kubeconfig="+c.Kubeconfig, "--authorization-kubeconfig="+c.Kubeconfig,
		"--metric-resolution=10s", "--kubelet-request-timeout=5s", "--kubelet-insecure-tls",
		fmt.Sprint("--kubelet-port=", c.kubelet.Port), "--kubelet-preferred-address-types="+string(corev1.NodeInternalIP))...)
	// A Node may be created with any address. Go bypasses a proxy for loopback alone, so this dead end catches the rest.
	cmd.Env = []string{"HTTPS_PROXY=http://" + address.String()}
	if err := c.run(metricsServerName, cmd); err != nil {
		return err
	}
	if err := c.awaitURL(ctx, metricsServerName, "https://"+address.String()+"/livez"); err != nil {
		return err
	}
	manifest := fmt.Appendf(nil, metricsAPI, address.Addr(), address.Port(), base64.StdEncoding.EncodeToString(c.Config.CAData))
	if err := c.write(metricsAPIFile, manifest); err != nil {
		return err
	}
	if _, err := c.Kubectl("apply", "--server-side", "--filename", c.path(metricsAPIFile)); err != nil {
		return err
	}
	return c.Await(ctx, "metrics.k8s.io", func(ctx context.Context) error { return c.get(ctx, "/apis/metrics.k8s.io/v1beta1/nodes") })
}

// StopMetricsServer leaves the cluster without metrics.k8s.io, as it was at the start.
func (c *LocalCluster) StopMetricsServer() error {
	if c.servers[metricsServerName] == nil {
		return nil
	}
	defer c.kill(metricsServerName)
	// An API that is registered but down would hold up the deletion of namespaces.
	_, err := c.Kubectl("delete", "--filename", c.path(metricsAPIFile))
	return err
}

// StartPrometheus returns the URL of a real Prometheus, which it starts unless it runs already.
// It scrapes node-exporter's and cAdvisor's series every second, and takes about 5 seconds to notice a new node.
// The program is the one on the PATH, or else is built from its module.
// Each of moreJobs is a further item of scrape_configs, in JSON.
func (c *LocalCluster) StartPrometheus(ctx context.Context, moreJobs ...[]byte) (url string, err error) {
	if c.servers[prometheusName] != nil {
		return c.prometheusURL, nil
	}
	program, err := exec.LookPath(prometheusName)
	if err != nil {
		program = c.Program(prometheusName)
		if err := c.make(ctx, "bin/"+prometheusName); err != nil {
			return "", err
		}
	}
	c.progress("Starting Prometheus")
	address, err := c.network.freePort()
	if err != nil {
		return "", err
	}
	const configFile = "prometheus.yaml"
	config := []byte("global: {scrape_interval: 1s}\nscrape_configs:\n")
	for job, path := range map[string]string{"node-exporter": "/metrics", "cadvisor": "/metrics/cadvisor"} {
		config = fmt.Appendf(config, prometheusJob, job, path, c.path(caFile), address.Addr(), c.Kubeconfig, c.kubelet.Port)
	}
	for _, job := range moreJobs {
		config = fmt.Appendf(config, "- %s\n", job)
	}
	if err := c.write(configFile, config); err != nil {
		return "", err
	}
	if err := c.run(prometheusName, exec.Command(program, "--config.file="+c.path(configFile),
		"--storage.tsdb.path="+c.path(prometheusName), "--web.listen-address="+address.String())); err != nil {
		return "", err
	}
	c.prometheusURL = "http://" + address.String()
	return c.prometheusURL, c.awaitURL(ctx, prometheusName, c.prometheusURL+"/-/ready")
}

// StopPrometheus kills Prometheus. The next one has another URL.
func (c *LocalCluster) StopPrometheus() { c.kill(prometheusName) }

func (c *LocalCluster) awaitURL(ctx context.Context, what, url string) error {
	anonymous, err := rest.HTTPClientFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return err
	}
	return c.Await(ctx, what, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := anonymous.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answers %s", url, response.Status)
		}
		return nil
	})
}
