package install

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/fixture"
)

// podMonitor is the part of the Prometheus Operator's type that says what to scrape.
type podMonitor struct {
	Spec struct {
		Selector  metav1.LabelSelector `json:"selector"`
		Endpoints []struct {
			Port        string `json:"port"`
			Scheme      string `json:"scheme"`
			HonorLabels bool   `json:"honorLabels"`
			Relabelings []struct {
				Action       string   `json:"action"`
				SourceLabels []string `json:"sourceLabels"`
				TargetLabel  string   `json:"targetLabel"`
				Replacement  string   `json:"replacement"`
			} `json:"relabelings"`
		} `json:"podMetricsEndpoints"`
	} `json:"spec"`
}

// The alerts' own test makes up its series. These specs show that the real ones look the same.
func monitoringSpecs() {
	var token, prometheus string
	BeforeAll(func(ctx context.Context) {
		overlay := overlayOn("components/monitoring", "namespace: "+kustomizeNamespace+"\ncomponents: [%s]")
		objects, err := rendered("bin/kubectl", "kustomize", overlay)
		Expect(err).NotTo(HaveOccurred())
		for _, object := range objects {
			if object.GroupVersionKind().Group != "monitoring.coreos.com" {
				Expect(local.Client.Create(ctx, object)).To(Succeed())
			}
		}
		token = strings.TrimSpace(kubectl("create", "token", "--namespace", kustomizeNamespace, "plimsoll-metrics-reader"))

		// The dashboard's spec comes last, so that Prometheus has found these targets by then.
		DeferCleanup(local.StopPrometheus)
		prometheus, err = local.StartPrometheus(ctx, scrapeJobs(token)...)
		Expect(err).NotTo(HaveOccurred())
		measured := loadAwareProfile("measured")
		measured.Spec.Rebalancing = &v1alpha1.Rebalancing{DryRun: true}
		Expect(local.Client.Create(ctx, measured)).To(Succeed())
		DeferCleanup(func(ctx context.Context) error { return local.Client.Delete(ctx, measured) })
	})
	series := func(ctx context.Context) ([]string, error) { return scrape(ctx, token) }

	It("reports a working profile, and the pods that wait for it", func(ctx context.Context) {
		Expect(local.Client.Create(ctx, fixture.Pod(metav1.NamespaceDefault, "huge", sample, fixture.Request("cpu", "1000")))).To(Succeed())
		Eventually(ctx, series).Should(ContainElements(
			`plimsoll_profile_has_leader{profile="bin-packing"} 1`,
			`plimsoll_profile_condition{profile="bin-packing",reason="Scheduling",type="Stalled"} 0`,
			`plimsoll_profile_condition{profile="bin-packing",reason="GuardActive",type="BindingsGuarded"} 1`,
			`plimsoll_guard_refused_total{reason="HostPortInUse",request="binding"} 0`,
			`plimsoll_scheduler_not_found_pods{nearest=""} 0`,
			`plimsoll_profile_not_found_namespaces{nearest=""} 0`,
			`scheduler_pending_pods{queue="unschedulable"} 1`))
	})

	It("reports missing load metrics, then a stalled profile without a leader, and nothing once that is deleted", func(ctx context.Context) {
		profile := loadAwareProfile("troubled")
		Expect(local.Client.Create(ctx, profile)).To(Succeed())
		Eventually(ctx, series).Should(ContainElement(`plimsoll_profile_condition{profile="troubled",reason="SourceFailed",type="LoadMetricsAvailable"} 0`))

		kubectl("patch", "schedulerprofile", profile.Name, "--type=merge", "--patch", `{"spec": {"deployment": {"priorityClassName": "missing"}}}`)
		Eventually(ctx, series).Should(ContainElement(`plimsoll_profile_condition{profile="troubled",reason="RolloutFailed",type="Stalled"} 1`))
		kubectl("delete", "replicasets", "--namespace", kustomizeNamespace, "--selector", v1alpha1.ProfileLabel+"="+profile.Name)
		Eventually(ctx, series).Should(ContainElement(`plimsoll_profile_has_leader{profile="troubled"} 0`))

		Expect(local.Client.Delete(ctx, profile)).To(Succeed())
		Eventually(ctx, series).ShouldNot(ContainElement(ContainSubstring(`profile="troubled"`)))
	})

	It("has a dashboard whose every query finds data in Prometheus", func(ctx context.Context) {
		expectDashboardData(ctx, prometheus, "measured")
	})
}

func loadAwareProfile(name string) *v1alpha1.SchedulerProfile {
	profile := &v1alpha1.SchedulerProfile{ObjectMeta: metav1.ObjectMeta{Name: name}}
	profile.Spec.Deployment.Replicas = new(int32(1))
	profile.Spec.Plugins.MultiPoint.Enabled = []v1alpha1.Plugin{{Name: "TargetLoadPacking"}}
	return profile
}

// scrape returns the series that alerts use, from every target of the PodMonitor.
func scrape(ctx context.Context, token string) (series []string, _ error) {
	monitor, err := readYAML[podMonitor]("config/components/monitoring/pod_monitor.yaml")
	if err != nil {
		return nil, err
	}
	pods, err := podsIn(ctx, kustomizeNamespace)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods {
		for _, endpoint := range monitor.Spec.Endpoints {
			ports := pod.Spec.Containers[0].Ports
			i := slices.IndexFunc(ports, func(port corev1.ContainerPort) bool { return port.Name == endpoint.Port })
			if i < 0 || pod.Status.PodIP == "" || !selects(&monitor.Spec.Selector, &pod) {
				continue
			}
			target, err := kubernetes.NewForConfig(&rest.Config{
				Host:            endpoint.Scheme + "://" + net.JoinHostPort(pod.Status.PodIP, fmt.Sprint(ports[i].ContainerPort)),
				BearerToken:     token,
				TLSClientConfig: rest.TLSClientConfig{Insecure: true},
			})
			if err != nil {
				return nil, err
			}
			text, err := target.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").MaxRetries(0).DoRaw(ctx)
			if err != nil {
				return nil, err
			}
			series = append(series, slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool {
				return !strings.HasPrefix(line, "plimsoll_") && !strings.HasPrefix(line, "scheduler_pending_pods")
			})...)
		}
	}
	return series, nil
}
