package karpenter_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/internal/karpenter"
)

func poolsFrom(t *testing.T, code int, body string) ([]string, error) {
	answer, err := yaml.YAMLToJSON([]byte(body))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = w.Write(answer)
	}))
	defer server.Close()
	return karpenter.ConsolidatingPools(t.Context(), kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}).CoreV1().RESTClient())
}

func TestConsolidatingPools(t *testing.T) {
	for spec, want := range map[string]bool{
		`{}`: true,
		`{disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 1h, budgets: [{nodes: 10%}]}}`: true,
		`{disruption: {consolidationPolicy: Balanced}}`:                                                                true,
		`{disruption: {consolidationPolicy: WhenEmpty}}`:                                                               false,
		`{disruption: {consolidateAfter: Never}}`:                                                                      false,
		`{replicas: 0}`: false,
		`{disruption: {budgets: [{nodes: 10%}, {nodes: "0"}]}}`:                       false,
		`{disruption: {budgets: [{nodes: 0%, reasons: [Underutilized]}]}}`:            false,
		`{disruption: {budgets: [{nodes: "0", reasons: [Drifted]}]}}`:                 true,
		`{disruption: {budgets: [{nodes: "0", schedule: "@daily", duration: "8h"}]}}`: true,
	} {
		pools, err := poolsFrom(t, http.StatusOK, fmt.Sprintf("items: [{metadata: {name: general}, spec: %s}]", spec))
		if got := len(pools) == 1 && pools[0] == "general"; got != want || err != nil {
			t.Errorf("%s: got %v, %v; want consolidated to be %v", spec, pools, err, want)
		}
	}
}

func TestOnlyAMissingAPIMeansNoPools(t *testing.T) {
	g := NewWithT(t)
	g.Expect(poolsFrom(t, http.StatusNotFound, "{}")).To(BeEmpty())
	_, err := poolsFrom(t, http.StatusForbidden, "{apiVersion: v1, kind: Status, status: Failure, code: 403, message: cannot list nodepools}")
	g.Expect(err).To(MatchError("cannot list nodepools"))
}
