package install

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/client-go/rest"
)

// expectUpstreamPriorities checks that an installation's requests get the priority levels of the default scheduler's.
func expectUpstreamPriorities(ctx context.Context, namespace string) {
	GinkgoHelper()
	scheduler, operator := priorityLevelOf(namespace, "plimsoll-scheduler"), priorityLevelOf(namespace, "plimsoll-operator")
	leases := "/apis/coordination.k8s.io/v1/namespaces/" + namespace + "/leases/"
	for _, request := range []struct {
		levelOf            func(context.Context, string, string) (string, error)
		method, path, want string
	}{
		{scheduler, http.MethodGet, leases + "scheduler-" + sample, "leader-election"},
		{scheduler, http.MethodPut, leases + "scheduler-" + sample, "leader-election"},
		{scheduler, http.MethodPost, "/api/v1/namespaces/default/pods/job/binding", "workload-high"},
		{scheduler, http.MethodGet, "/api/v1/nodes", "workload-high"},
		{scheduler, http.MethodGet, "/version", "workload-high"},
		{operator, http.MethodPut, leases + "plimsoll-operator", "leader-election"},
		{priorityLevelOf(namespace, "plimsoll-guard"), http.MethodPut, leases + "plimsoll-guard", "leader-election"},
		{operator, http.MethodGet, "/api/v1/nodes", "workload-low"},
	} {
		Eventually(ctx, request.levelOf).WithArguments(request.method, request.path).Should(Equal(request.want), "%s %s", request.method, request.path)
	}
}

// priorityLevelOf returns a function that makes a request as a service account, and tells where it was queued.
// Requests have no body, so writes change nothing.
func priorityLevelOf(namespace, account string) func(ctx context.Context, method, path string) (string, error) {
	GinkgoHelper()
	config := rest.AnonymousClientConfig(local.Config)
	config.BearerToken = strings.TrimSpace(kubectl("create", "token", "--namespace", namespace, account))
	asAccount, err := rest.HTTPClientFor(config)
	Expect(err).NotTo(HaveOccurred())
	var levels flowcontrolv1.PriorityLevelConfigurationList
	Expect(local.Client.List(context.Background(), &levels)).To(Succeed())
	names := map[string]string{}
	for _, level := range levels.Items {
		names[string(level.UID)] = level.Name
	}
	return func(ctx context.Context, method, path string) (string, error) {
		request, err := http.NewRequestWithContext(ctx, method, config.Host+path, nil)
		if err != nil {
			return "", err
		}
		response, err := asAccount.Do(request)
		if err != nil {
			return "", err
		}
		return names[response.Header.Get(flowcontrolv1.ResponseHeaderMatchedPriorityLevelConfigurationUID)], response.Body.Close()
	}
}
