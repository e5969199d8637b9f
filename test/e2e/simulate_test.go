package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/test/fixture"
)

const (
	simulatedProfile = `
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata: {name: simulated}
spec:
  deployment: {replicas: 1}
  plugins:
    multiPoint:
      enabled: [{name: NodeResourcesFit, weight: 3}]
      disabled: [{name: NodeResourcesBalancedAllocation}]
  pluginConfig:
  - {name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}
  topologySpread:
    defaultConstraints:
    - {maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor}
`
	// simulationReader may list nodes and pods, and do nothing else.
	simulationReader = "simulation-reader"
)

var _ = Describe("plimsoll simulate", func() {
	It("predicts, with permission only to list, what the running schedulers do", func(ctx context.Context) {
		submitYAML(simulatedProfile)
		create(ctx,
			&rbacv1.ClusterRole{
				ObjectMeta: metav1.ObjectMeta{Name: simulationReader},
				Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"nodes", "pods"}, Verbs: []string{"list"}}},
			},
			&rbacv1.ClusterRoleBinding{
				ObjectMeta: metav1.ObjectMeta{Name: simulationReader},
				RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: simulationReader},
				Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: simulationReader}},
			})
		// Unlike sizes and loads leave no two nodes with the same score.
		namespace := newNamespace(ctx)
		for i, n := range []struct{ zone, cpus, taken string }{
			{"a", "7", "2300m"}, {"a", "11", "700m"}, {"b", "5", "1900m"}, {"b", "13", "3100m"}, {"c", "9", "4300m"},
		} {
			node := fixture.Node(fmt.Sprint("unlike-", i), fixture.Zone(n.zone), fixture.Capacity(corev1.ResourceCPU, n.cpus))
			addNodes(ctx, node)
			place(ctx, fixture.Pod(namespace, node.Name, corev1.DefaultSchedulerName, fixture.OnNode(node.Name), fixture.Request(corev1.ResourceCPU, n.taken)))
		}
		awaitReady(ctx, "simulated")

		for _, scheduler := range []string{"simulated", corev1.DefaultSchedulerName} {
			By("simulating for " + scheduler)
			web, db, huge := simulatedWorkloads(namespace, scheduler)
			result := simulateLive(simulatedProfile, "nodes,pods", []string{"--as", simulationReader}, web, db, huge)
			foretold := result.Profile
			if scheduler == corev1.DefaultSchedulerName {
				foretold = result.Default
			}
			Expect(foretold.Ties).To(BeZero(), "the cluster is meant to have no ties")
			Expect(result.Profile.Nodes).NotTo(Equal(result.Default.Nodes), "the schedulers are meant to differ")
			Expect(result.Notes).To(ContainElement(HaveField("Message", ContainSubstring("get permission to list services"))))
			webPods, dbPods, hugePod := foretold.Pods[:7], foretold.Pods[7:10], foretold.Pods[10]

			By("creating the same workloads")
			create(ctx, web)
			// A Deployment's pods have random names, so only their numbers can agree.
			Expect(podsPerNode(awaitBound(ctx, namespace, len(webPods), ofApp(web.Name)))).To(Equal(foretoldPerNode(webPods)))

			create(ctx, db)
			bound := awaitBound(ctx, namespace, len(dbPods), ofApp(db.Name))
			for _, pod := range dbPods {
				Expect(bound).To(ContainElement(And(HaveField("Name", pod.Name), HaveField("Spec.NodeName", pod.Node))))
			}

			create(ctx, huge)
			Expect(hugePod.Pending).NotTo(BeNil())
			Expect(awaitUnschedulable(ctx, huge)).To(HavePrefix(hugePod.Pending.Message))
		}
	})
})

func simulatedWorkloads(namespace, scheduler string) (*appsv1.Deployment, *appsv1.StatefulSet, *corev1.Pod) {
	// It has limits alone, from which the API server makes its requests.
	web := fixture.Deployment(namespace, "web-"+scheduler, scheduler, 7,
		fixture.Limit(corev1.ResourceCPU, "900m"), fixture.Limit(corev1.ResourceMemory, "700Mi"))
	like := fixture.Deployment(namespace, "db-"+scheduler, scheduler, 3,
		fixture.Request(corev1.ResourceCPU, "1300m"), fixture.Request(corev1.ResourceMemory, "2Gi"))
	db := &appsv1.StatefulSet{
		ObjectMeta: like.ObjectMeta,
		Spec:       appsv1.StatefulSetSpec{Replicas: like.Spec.Replicas, Selector: like.Spec.Selector, Template: like.Spec.Template},
	}
	huge := fixture.Pod(namespace, "huge-"+scheduler, scheduler, fixture.Request(corev1.ResourceCPU, "12"), fixture.PodLabel("size", "huge"))
	return web, db, huge
}

func foretoldPerNode(pods []simulatedPod) map[string]int {
	counts := map[string]int{}
	for _, pod := range pods {
		counts[pod.Node]++
	}
	return counts
}

// simulateLive runs the command on the cluster, and checks that what kubectl saves of these resources gives the same placements.
func simulateLive(profile, resources string, clusterFlags []string, workloads ...client.Object) *simulation {
	GinkgoHelper()
	documents := []string{profile}
	for _, workload := range workloads {
		gvk, err := local.Client.GroupVersionKindFor(workload)
		Expect(err).NotTo(HaveOccurred())
		workload.GetObjectKind().SetGroupVersionKind(gvk)
		text, err := yaml.Marshal(workload)
		Expect(err).NotTo(HaveOccurred())
		documents = append(documents, string(text))
	}
	run := func(args ...string) *simulation {
		cmd := exec.Command(local.Program("plimsoll"), append([]string{"simulate", "-f", "-", "-o", "json"}, args...)...)
		var diagnostics bytes.Buffer
		cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(documents, "---\n")), &diagnostics
		output, err := cmd.Output()
		Expect(err).NotTo(HaveOccurred(), "%s", &diagnostics)
		var result simulation
		Expect(json.Unmarshal(output, &result)).To(Succeed())
		return &result
	}
	live := run(append(clusterFlags, "--kubeconfig", local.Kubeconfig)...)

	saved, err := local.KubectlCommand("get", resources, "-A", "-o", "yaml").Output()
	Expect(err).NotTo(HaveOccurred())
	snapshot := filepath.Join(GinkgoT().TempDir(), "snapshot.yaml")
	Expect(os.WriteFile(snapshot, saved, 0o600)).To(Succeed())
	fromFile := run("--snapshot", snapshot)
	Expect(fromFile.Profile).To(Equal(live.Profile))
	Expect(fromFile.Default).To(Equal(live.Default))
	return live
}

// simulation is the part of "plimsoll simulate -o json" that the specs read.
type simulation struct {
	Profile, Default simulatedOutcome
	Notes            []struct{ Message string }
}

type simulatedOutcome struct {
	Scheduler                         string
	Placed, Pending, Ties, NodesInUse int
	Zones                             []struct {
		Name        string
		Nodes, Pods int
	}
	Nodes []struct {
		Name                  string
		Pods                  int
		MilliCPU, MemoryBytes struct{ Before, After, Allocatable int64 }
		LoadBefore, LoadAfter struct{ CPUPercent, MemoryPercent float64 }
	}
	Pods []simulatedPod
}

type simulatedPod struct {
	Name, Workload, Node string
	Pending              *struct{ Reason, Message string }
}
