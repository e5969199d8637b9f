// Command local-cluster keeps a cluster running in the background, for `make cluster-up` and `make cluster-down`.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"plimsoll.dev/plimsoll/test/cluster"
)

const (
	stateDir = ".local"
	// lockFile holds the id of the process that serves the cluster, which locks it for as long as it lives.
	lockFile = stateDir + "/cluster.pid"
	// clusterDir is apart from the lock, so that a dead cluster's state can be cleared while holding that.
	clusterDir = stateDir + "/cluster"
	kubeconfig = stateDir + "/kubeconfig"

	// readyLine is how serve tells up that it can leave.
	readyLine = "ready"

	usage = `The cluster is up. To use it:

  export KUBECONFIG=$PWD/` + kubeconfig + ` PATH=$PWD/bin:$PATH

Then follow docs/start/first-profile.md, which adds nodes and a profile.
Logs are in ` + clusterDir + `/logs. Stop it with: make cluster-down`
)

func main() {
	commands := map[string]func(context.Context) error{"up": up, "down": down, "serve": serve}
	if len(os.Args) != 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: local-cluster up|down")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := commands[os.Args[1]](ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "local-cluster:", err)
		os.Exit(1)
	}
}

// up starts serve in a session of its own, and relays what it says until it is ready.
func up(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(stateDir+"/cluster.log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(self, "serve")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Stderr = log
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// Ctrl-C ends a cluster that is still starting, but not one that is up.
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if lines.Text() == readyLine {
			fmt.Println("\n" + usage)
			return nil
		}
		fmt.Println(lines.Text())
	}
	return fmt.Errorf("the cluster did not start (%w); logs are in %s", cmd.Wait(), stateDir)
}

// serve runs the cluster until it is signalled. Nothing reads its output after readyLine.
func serve(ctx context.Context) error {
	lock, held, err := tryLock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if !held {
		fmt.Println("It was running already; for a new one, or other COMPONENTS or GANGS, run make cluster-down first.\n" + readyLine)
		return nil
	}
	if err := errors.Join(os.WriteFile(lockFile, []byte(strconv.Itoa(os.Getpid())), 0o600), os.RemoveAll(clusterDir)); err != nil {
		return err
	}
	components := strings.Fields(strings.ReplaceAll(os.Getenv("COMPONENTS"), ",", " "))
	options := cluster.Options{Dir: clusterDir, Components: components, Progress: os.Stdout}
	if os.Getenv("GANGS") == "true" {
		options.Features = cluster.Gangs
	}
	c, err := cluster.Start(ctx, options)
	if err == nil {
		defer c.Stop()
		err = errors.Join(c.StartMetricsServer(ctx), os.RemoveAll(kubeconfig), os.Link(c.Kubeconfig, kubeconfig))
	}
	if err != nil {
		fmt.Println(err)
		return err
	}
	fmt.Println(readyLine)
	<-ctx.Done()
	return nil
}

func down(context.Context) error {
	lock, held, err := tryLock()
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	if !held {
		text, err := io.ReadAll(lock)
		if err != nil {
			return err
		}
		pid, err := strconv.Atoi(string(text))
		if err != nil || pid <= 0 {
			return fmt.Errorf("%s names no process yet; try again", lockFile)
		}
		if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
			return err
		}
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
			return err
		}
		fmt.Println("The cluster has stopped.")
	}
	return os.RemoveAll(stateDir)
}

// tryLock opens lockFile and reports whether it got the lock, which means that no cluster is running.
func tryLock() (lock *os.File, held bool, err error) {
	if lock, err = os.OpenFile(lockFile, os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, false, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return lock, false, nil
	}
	return lock, err == nil, err
}
