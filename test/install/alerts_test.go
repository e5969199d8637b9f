package install

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAlerts(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	promtool, err := exec.LookPath("promtool")
	if err != nil {
		promtool = "bin/promtool"
	}
	// A PrometheusRule's spec is a rule file.
	rule, err := readYAML[struct{ Spec json.RawMessage }]("config/components/monitoring/alerts.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.CopyFS(dir, os.DirFS("testdata/alerts"))).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "rules.yaml"), rule.Spec, 0o600)).To(Succeed())

	g.Expect(run(promtool, "check", "rules", filepath.Join(dir, "rules.yaml"))).To(ContainSubstring("9 rules found"), "each rule needs a case")
	g.Expect(run(promtool, "test", "rules", filepath.Join(dir, "cases.yaml"))).To(ContainSubstring("SUCCESS"))
}
