package install

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

// test/neighbours runs the health check itself.
func TestHealthCheckJoinsArgoCDsConfiguration(t *testing.T) {
	g := NewWithT(t)
	script, err := os.ReadFile(filepath.Join(root, "config", "gitops", "argocd", "health", "health.lua"))
	g.Expect(err).NotTo(HaveOccurred())
	objects, err := rendered("bin/kubectl", "kustomize", "test/install/testdata/argocd")
	g.Expect(objects, err).To(HaveLen(1))
	g.Expect(objects[0].GetName()).To(Equal("argocd-cm"))
	g.Expect(objects[0].GetLabels()).To(HaveKeyWithValue("app.kubernetes.io/part-of", "argocd"), "Argo CD finds it by this label")
	g.Expect(objects[0].Object["data"]).To(Equal(map[string]any{
		"timeout.reconciliation": "60s",
		"resource.customizations.health.plimsoll.dev_SchedulerProfile": string(script),
	}))
}
