package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plimsoll.dev/plimsoll/test/cluster/process"
)

const (
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	defaultScheduler  = "kube-scheduler"
)

// egressConfig sends the API server's calls to Services and nodes through the stand-in's proxy.
const egressConfig = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}
`

func (c *LocalCluster) startAPIServer(ctx context.Context) error {
	c.progress("Starting etcd and kube-apiserver")
	etcdURL, err := c.startEtcd()
	if err != nil {
		return err
	}
	address, err := c.network.freePort()
	if err != nil {
		return err
	}
	const egressFile = "egress.yaml"
	if err := errors.Join(
		c.writeCredentials("https://"+address.String()),
		c.write(egressFile, fmt.Appendf(nil, egressConfig, c.network.proxy.Addr())),
	); err != nil {
		return err
	}
	c.apiServerArgs = append(c.servingArgs(address),
		"--advertise-address="+address.Addr().String(),
		"--endpoint-reconciler-type=none", // Endpoints may not be on loopback.
		"--etcd-servers="+etcdURL,
		"--service-cluster-ip-range="+c.network.services.String(),
		"--egress-selector-config-file="+c.path(egressFile),
		"--authorization-mode=RBAC",
		"--client-ca-file="+c.path(caFile), // Unused, but metrics-server complains without one.
		"--token-auth-file="+c.path(tokensFile),
		"--service-account-issuer="+c.Config.Host,
		"--service-account-key-file="+c.path(accountKeyFile),
		"--service-account-signing-key-file="+c.path(accountKeyFile),
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement,PodNodeSelector,PodTolerationRestriction",
		"--disable-admission-plugins=TaintNodesByCondition", // No node lifecycle controller would lift its taint.
		"--proxy-client-cert-file="+c.path(aggregatorCertFile),
		"--proxy-client-key-file="+c.path(aggregatorKeyFile),
		"--requestheader-client-ca-file="+c.path(aggregatorCertFile),
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	)
	if err := c.connect(); err != nil {
		return err
	}
	return c.runAPIServer(ctx, c.options.EmulatedVersion)
}

func (c *LocalCluster) servingArgs(address netip.AddrPort) []string {
	return []string{
		"--bind-address=" + address.Addr().String(),
		fmt.Sprint("--secure-port=", address.Port()),
		"--tls-cert-file=" + c.path(servingCertFile),
		"--tls-private-key-file=" + c.path(servingKeyFile),
	}
}

func (c *LocalCluster) startEtcd() (url string, err error) {
	clients, clientsErr := c.network.freePort()
	peers, peersErr := c.network.freePort()
	if err := errors.Join(clientsErr, peersErr); err != nil {
		return "", err
	}
	url, peerURL := "http://"+clients.String(), "http://"+peers.String()
	return url, c.run("etcd", exec.Command(c.Program("etcd"),
		"--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--log-level=warn",
		"--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL))
}

func (c *LocalCluster) runAPIServer(ctx context.Context, emulatedVersion string) error {
	args := slices.Concat(c.apiServerArgs, c.options.Features.APIServerFlags)
	if emulatedVersion != "" {
		args = append(args, "--emulated-version="+emulatedVersion)
	}
	program := cmp.Or(os.Getenv("TEST_ASSET_KUBE_APISERVER"), c.Program(apiServer))
	if err := c.run(apiServer, exec.Command(program, args...)); err != nil {
		return err
	}
	return c.Await(ctx, apiServer, func(ctx context.Context) error { return c.get(ctx, "/readyz") })
}

// startControllers starts the controller manager and the default scheduler, as the API server's version.
func (c *LocalCluster) startControllers(ctx context.Context) error {
	info, err := c.Clientset.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	version := cmp.Or(info.EmulationMajor, info.Major) + "." + cmp.Or(info.EmulationMinor, info.Minor)
	c.progress("Starting kube-controller-manager and kube-scheduler, as Kubernetes " + version)
	// Without leader election, they sit out an API server that is frozen.
	shared := []string{"--emulated-version=" + version, "--leader-elect=false", "--secure-port=0"}
	shared = slices.Clip(append(shared, c.options.Features.ControllerFlags...))
	if err := errors.Join(
		c.run(defaultScheduler, exec.Command(c.Program(defaultScheduler), append(shared, "--kubeconfig="+c.path(schedulerKubeconfig))...)),
		c.run(controllerManager, exec.Command(c.Program(controllerManager), append(shared,
			"--kubeconfig="+c.Kubeconfig, "--kube-api-qps=500", "--kube-api-burst=1000",
			"--flex-volume-plugin-dir="+c.path("flexvolume"),
			// Nodes send no heartbeats, and Endpoints may not be on loopback.
			"--controllers=*,-node-lifecycle-controller,-ttl-controller,-endpoints-controller,-endpointslice-controller")...)),
	); err != nil {
		return err
	}
	return c.Await(ctx, controllerManager, func(ctx context.Context) error {
		_, err := c.Clientset.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// FreezeAPIServer stops the API server in its tracks: connections stay open and get no answer.
func (c *LocalCluster) FreezeAPIServer() error { return c.servers[apiServer].Signal(syscall.SIGSTOP) }

// ThawAPIServer lets a frozen API server go on.
func (c *LocalCluster) ThawAPIServer() error { return c.servers[apiServer].Signal(syscall.SIGCONT) }

// StopAPIServer kills the API server, until RestartAPIServer.
func (c *LocalCluster) StopAPIServer() { c.kill(apiServer) }

// RestartAPIServer replaces the API server, the controller manager and the default scheduler with
// ones that behave as emulatedVersion, such as "1.36", or as the API server's own if that is empty.
func (c *LocalCluster) RestartAPIServer(ctx context.Context, emulatedVersion string) error {
	for _, name := range []string{defaultScheduler, controllerManager, apiServer} {
		c.kill(name)
	}
	if err := c.runAPIServer(ctx, emulatedVersion); err != nil {
		return err
	}
	return c.startControllers(ctx)
}

// run starts a server, with none of the caller's environment: no proxy, and no other kubeconfig.
func (c *LocalCluster) run(name string, cmd *exec.Cmd) error {
	cmd.Env = append(cmd.Env, "HOME="+c.options.Dir)
	server, err := process.Start(cmd, filepath.Join(c.LogDir(), name+".log"))
	if err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	c.servers[name] = server
	return nil
}

func (c *LocalCluster) kill(name string) {
	if server := c.servers[name]; server != nil {
		server.Kill()
		delete(c.servers, name)
	}
}

func (c *LocalCluster) get(ctx context.Context, path string) error {
	return c.Clientset.CoreV1().RESTClient().Get().AbsPath(path).MaxRetries(0).Do(ctx).Error()
}

// Await polls until check passes, for 3 minutes at most. It gives up at once if any server has died.
func (c *LocalCluster) Await(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 3*time.Minute, errors.New("timed out"))
	defer cancel()
	var failure error
	for ctx.Err() == nil {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			failure = err
		}
		for name, server := range c.servers {
			if server.Ended() {
				return fmt.Errorf("%s exited with code %d:\n%s", name, server.ExitCode(), server.Tail(20))
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	return fmt.Errorf("waiting for %s: %w", what, errors.Join(context.Cause(ctx), failure))
}
