// Package neighbours tests Plimsoll beside the real programs that share a cluster with it.
//
// Each program has a file and a label, and starts a cluster of its own with local.Start.
// `make test-neighbours` runs these specs, and `make test` does not.
package neighbours

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"plimsoll.dev/plimsoll/test/steps"
)

// local is the cluster of the spec that is running.
var local = &steps.Cluster{}

func TestNeighbours(t *testing.T) { steps.RunSuite(t, "Neighbours") }

var _ = JustAfterEach(local.ReportFailure)

// startProgram runs bin/name for the rest of the spec, or of the container if called in BeforeAll.
func startProgram(ctx context.Context, name string, env []string, args ...string) {
	GinkgoHelper()
	Expect(local.StartProgram(ctx, name, env, args...)).To(Succeed())
	DeferCleanup(func() {
		local.StopProgram(name)
		GinkgoWriter.Printf("==> %s <==\n%s\n", name, local.ProgramLog(name, 40))
	})
}

// moduleDir returns the source of a module, at the version that hack/neighbours/program pins.
func moduleDir(ctx context.Context, program, module string) string {
	GinkgoHelper()
	run := func(args ...string) string {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir, cmd.Stderr = filepath.Join(local.Root, "hack", "neighbours", program), GinkgoWriter
		cmd.Env = append(cmd.Environ(), "GOWORK=off")
		output, err := cmd.Output()
		Expect(err).NotTo(HaveOccurred())
		return strings.TrimSpace(string(output))
	}
	run("mod", "download", module)
	return run("list", "-m", "-f", "{{.Dir}}", module)
}
