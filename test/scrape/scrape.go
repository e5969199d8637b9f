// Package scrape reads the metrics of a pod in the local cluster.
package scrape

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
)

// The ports of /metrics.
const (
	OperatorPort  = 8443
	GuardPort     = 8443
	SchedulerPort = 10259
)

// Metrics is a page in Prometheus' text format.
type Metrics string

// Pod fetches a pod's metrics with a bearer token, or with none if that is empty.
func Pod(ctx context.Context, pod *corev1.Pod, port int, token string) (Metrics, error) {
	if pod.Status.PodIP == "" {
		return "", fmt.Errorf("pod %s has no address", pod.Name)
	}
	url := "https://" + net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(port)) + "/metrics"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// Pods sign their own certificates.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", url, response.Status)
	}
	page, err := io.ReadAll(response.Body)
	return Metrics(page), err
}

// Sum adds up the series of a metric that have all the given labels, each written as name="value".
// It also says whether there is any.
func (m Metrics) Sum(metric string, labels ...string) (sum float64, found bool) {
	for line := range strings.Lines(string(m)) {
		matches := strings.HasPrefix(line, metric+"{") || strings.HasPrefix(line, metric+" ")
		for _, label := range labels {
			matches = matches && strings.Contains(line, label)
		}
		if !matches {
			continue
		}
		if value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64); err == nil {
			sum, found = sum+value, true
		}
	}
	return sum, found
}

// FailedOpen counts the requests that the API server has admitted because a webhook did not answer.
func FailedOpen(ctx context.Context, client kubernetes.Interface) (float64, error) {
	page, err := client.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	count, _ := Metrics(page).Sum("apiserver_admission_webhook_fail_open_count")
	return count, err
}
