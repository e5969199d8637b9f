package cluster

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Balancer stands for the load balancer of a control plane with several API servers on one etcd.
// It listens on the cluster's address, and hands each connection to the next server in turn.
type Balancer struct {
	cluster  *LocalCluster
	listener net.Listener

	mu          sync.Mutex
	servers     map[string]netip.AddrPort // By emulated version.
	connections int
}

// NewBalancer returns a balancer that takes the API server's place at its first Run.
func (c *LocalCluster) NewBalancer() *Balancer {
	b := &Balancer{cluster: c}
	c.onStop(b.Stop)
	return b
}

// Run leaves one API server for each version, such as "1.36". It starts the missing
// ones before it kills the others, so that some server always answers.
func (b *Balancer) Run(ctx context.Context, emulatedVersions ...string) (err error) {
	servers := map[string]netip.AddrPort{}
	for _, version := range emulatedVersions {
		if address, running := b.servers[version]; running {
			servers[version] = address
		} else if servers[version], err = b.start(ctx, version); err != nil {
			return err
		}
	}
	b.keepOnly(servers)
	if b.listener != nil {
		return nil
	}
	b.cluster.kill(apiServer)
	if b.listener, err = net.Listen("tcp", strings.TrimPrefix(b.cluster.Config.Host, "https://")); err != nil {
		return err
	}
	go b.serve(b.listener)
	return nil
}

// Stop kills the balancer's API servers, and frees the cluster's address for RestartAPIServer.
func (b *Balancer) Stop() {
	if b.listener != nil {
		_ = b.listener.Close()
		b.listener = nil
	}
	b.keepOnly(nil)
}

// Connections returns how many connections have been handed to a server.
func (b *Balancer) Connections() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.connections
}

func (b *Balancer) start(ctx context.Context, version string) (netip.AddrPort, error) {
	c, name := b.cluster, apiServer+"-"+version
	address, err := c.network.freePort()
	if err != nil {
		return address, err
	}
	config := rest.CopyConfig(c.Config)
	config.Host = "https://" + address.String()
	direct, err := kubernetes.NewForConfig(config)
	if err != nil {
		return address, err
	}
	// Of two flags with one name, the later counts.
	args := append(slices.Concat(c.apiServerArgs, c.options.Features.APIServerFlags), fmt.Sprint("--secure-port=", address.Port()), "--emulated-version="+version)
	if err := c.run(name, exec.Command(cmp.Or(os.Getenv("TEST_ASSET_KUBE_APISERVER"), c.Program(apiServer)), args...)); err != nil {
		return address, err
	}
	return address, c.Await(ctx, name, func(ctx context.Context) error {
		return direct.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

func (b *Balancer) keepOnly(servers map[string]netip.AddrPort) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for version := range b.servers {
		if _, kept := servers[version]; !kept {
			b.cluster.kill(apiServer + "-" + version)
		}
	}
	b.servers = servers
}

func (b *Balancer) serve(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go b.forward(client)
	}
}

func (b *Balancer) forward(client net.Conn) {
	defer client.Close()
	server, err := b.dialNext()
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

func (b *Balancer) dialNext() (net.Conn, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	versions := slices.Sorted(maps.Keys(b.servers))
	if len(versions) == 0 {
		return nil, net.ErrClosed
	}
	b.connections++
	return net.Dial("tcp", b.servers[versions[b.connections%len(versions)]].String())
}
