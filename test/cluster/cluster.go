// Package cluster runs a Kubernetes cluster on loopback, for tests, benchmarks and
// the demo: real etcd, kube-apiserver, kube-controller-manager and default
// scheduler, and a stand-in for the kubelets. It needs Linux.
//
// Several clusters can run at once, and no process outlives the one that started it.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/test/cluster/kubelet"
	"plimsoll.dev/plimsoll/test/cluster/process"
)

// Options are the ways in which a cluster can differ. The zero value has Plimsoll installed and ready.
type Options struct {
	// Dir receives the kubeconfig, logs/ and all other state. If empty, it is a
	// temporary folder that Stop removes.
	Dir string
	// EmulatedVersion is the Kubernetes version to behave as, such as "1.34". If empty, the API server's own.
	EmulatedVersion string
	// Features are the optional APIs and feature gates, such as Gangs.
	Features Features
	// SkipInstall leaves out config/default.
	SkipInstall bool
	// Components are folders of config/components to install with it, such as BindingGuard.
	Components []string
	// PretendSchedulers lets schedulers' pods turn Ready without a process.
	PretendSchedulers bool
	// InCluster runs each pod in a mount namespace, with its token at the usual path and no $KUBECONFIG.
	// It needs user namespaces; kubelet.CheckInCluster tells whether the host allows them.
	InCluster bool
	// Programs has, by image, the executables of any pods that really run besides, or in place of, Plimsoll's.
	Programs map[string]string
	// Progress, if set, is told of builds and of each step of the start.
	Progress io.Writer
}

// LocalCluster is a running cluster. Its clients are an administrator's, with no rate limit.
type LocalCluster struct {
	Config    *rest.Config
	Client    client.WithWatch // Knows Kubernetes' types and Plimsoll's.
	Clientset kubernetes.Interface
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
	// Root is the top folder of the repository.
	Root string

	options       Options
	network       *network
	kubelet       *kubelet.Kubelet
	servers       map[string]*process.Process // By program.
	apiServerArgs []string
	prometheusURL string
	undo          []func()
}

// Start builds whatever is out of date in bin/ and starts a cluster, which runs
// until Stop. The context bounds only the start.
//
// If $TEST_ASSET_KUBE_APISERVER is set, it is the API server's program.
func Start(ctx context.Context, options Options) (*LocalCluster, error) {
	options.Progress = cmp.Or(options.Progress, io.Discard)
	c := &LocalCluster{options: options, servers: map[string]*process.Process{}}
	steps := []func(context.Context) error{
		c.prepare, c.startAPIServer, c.startKubelet, c.addSystemNodes,
		// Installing first spares the garbage collector half a minute of not knowing the CRD.
		c.install, c.startControllers, c.awaitOperator,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			c.Stop()
			return nil, err
		}
	}
	return c, nil
}

// Stop kills every process of the cluster and waits for that. It can be called again.
func (c *LocalCluster) Stop() {
	for _, undo := range slices.Backward(c.undo) {
		undo()
	}
	c.undo = nil
}

func (c *LocalCluster) onStop(undo func()) { c.undo = append(c.undo, undo) }

func (c *LocalCluster) prepare(ctx context.Context) (err error) {
	if c.Root, err = findRoot(); err != nil {
		return err
	}
	if err := c.checkComponents(); err != nil {
		return err
	}
	targets := []string{"cluster-programs"}
	if !c.options.SkipInstall {
		targets = append(targets, "build")
	}
	if err := c.make(ctx, targets...); err != nil {
		return err
	}
	if c.options.Dir == "" {
		if c.options.Dir, err = os.MkdirTemp("", "plimsoll-cluster-"); err != nil {
			return err
		}
		c.onStop(func() { _ = os.RemoveAll(c.options.Dir) })
	}
	if c.options.Dir, err = filepath.Abs(c.options.Dir); err != nil {
		return err
	}
	c.Kubeconfig = c.path("kubeconfig")
	if c.network, err = claimNetwork(); err != nil {
		return err
	}
	c.onStop(func() { _ = c.network.proxy.Close() })
	c.onStop(func() {
		for _, server := range c.servers {
			server.Kill()
		}
	})
	return os.MkdirAll(c.LogDir(), 0o700)
}

func findRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "hack", "tools", "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the local cluster is built from Plimsoll's repository; run this inside it")
}

// make leaves it to the Makefile to know what is stale, so that plain `go test` runs today's code.
func (c *LocalCluster) make(ctx context.Context, targets ...string) error {
	var diagnostics bytes.Buffer
	cmd := exec.CommandContext(ctx, "make", append([]string{"--silent", "--no-print-directory"}, targets...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Root, c.options.Progress, &diagnostics
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("make %v: %w\n%s", targets, err, &diagnostics)
	}
	return nil
}

func (c *LocalCluster) connect() (err error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme, Log: klog.Background()}); err != nil {
		return err
	}
	c.Clientset, err = kubernetes.NewForConfig(c.Config)
	return err
}

// Program returns the path of a program in bin/, such as "plimsoll".
func (c *LocalCluster) Program(name string) string { return filepath.Join(c.Root, "bin", name) }

// LogDir returns the folder with a log for each server, and under pods/ for each pod that has really run.
func (c *LocalCluster) LogDir() string { return c.path("logs") }

func (c *LocalCluster) path(name string) string { return filepath.Join(c.options.Dir, name) }

func (c *LocalCluster) progress(step string) { fmt.Fprintln(c.options.Progress, step) }

// Kubectl runs kubectl in the repository's top folder, and returns what a terminal
// would show: output, warnings and errors. On failure the error has that text too.
func (c *LocalCluster) Kubectl(args ...string) (string, error) {
	output, err := c.KubectlCommand(args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %q: %w\n%s", args, err, output)
	}
	return string(output), err
}

// KubectlCommand returns the command that Kubectl runs, for callers that need its streams.
func (c *LocalCluster) KubectlCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(c.Program("kubectl"), args...)
	cmd.Dir = c.Root
	cmd.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + c.options.Dir, "PATH=" + os.Getenv("PATH")}
	return cmd
}
