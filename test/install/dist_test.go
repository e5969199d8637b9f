package install

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
)

// Only for this machine's platform, as each other one would compile Kubernetes again.
// The SBOM is left out, because its tool takes longer to build than these tests take to run.
func TestDistWritesAProgramAndChecksums(t *testing.T) {
	g, dist, platform := NewWithT(t), t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	g.Expect(run("make", "dist", "DIST="+dist, "PLATFORMS="+platform, "VERSION=v1.2.3", "IMG="+image, "SBOMS=")).Error().NotTo(HaveOccurred())

	var sums string
	for _, name := range []string{"schedulerprofile_v1alpha1.json", "plimsoll-" + platform + ".tar.gz", "plimsoll.yaml", "plimsoll-" + platform, "install.yaml"} {
		content, err := os.ReadFile(filepath.Join(dist, name))
		g.Expect(err).NotTo(HaveOccurred())
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256(content), name)
	}
	g.Expect(os.ReadFile(filepath.Join(dist, "checksums.txt"))).To(BeEquivalentTo(sums))
	g.Expect(os.ReadFile(filepath.Join(dist, "install.yaml"))).To(And(ContainSubstring("image: "+image), Not(ContainSubstring("plimsoll:latest"))))
	g.Expect(run(filepath.Join(dist, "plimsoll-"+platform), "version")).To(HavePrefix("plimsoll v1.2.3 "))

	// Krew links the program under this name.
	g.Expect(os.Symlink("plimsoll-"+platform, filepath.Join(dist, "kubectl-plimsoll"))).To(Succeed())
	t.Setenv("PATH", dist+string(os.PathListSeparator)+os.Getenv("PATH"))
	g.Expect(run("bin/kubectl", "plimsoll", "validate", "--help")).To(ContainSubstring("kubectl plimsoll validate -f"))
}

func TestInstallYAMLDoesNotRestrictTheClustersOwnNamespaces(t *testing.T) {
	for namespace, included := range map[string]bool{"scheduling": true, "kube-system": false, "default": false} {
		g, dist := NewWithT(t), t.TempDir()
		file := filepath.Join(dist, "install.yaml")
		g.Expect(run("make", file, "DIST="+dist, "NAMESPACE="+namespace)).Error().NotTo(HaveOccurred())
		objects, err := rendered("cat", file)
		g.Expect(byName(objects), err).To(HaveKey("Deployment/" + namespace + "/plimsoll-operator"))
		g.Expect(byName(objects)["Namespace/"+namespace] != nil).To(Equal(included), namespace)
	}
}
