package cluster

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"plimsoll.dev/plimsoll/test/cluster/process"
)

// StartProgram builds bin/name if it is out of date, and runs it until StopProgram or Stop. Its environment
// is env, and the administrator's $KUBECONFIG. Await fails if the program has exited.
func (c *LocalCluster) StartProgram(ctx context.Context, name string, env []string, args ...string) error {
	if err := c.make(ctx, "bin/"+name); err != nil {
		return err
	}
	c.progress("Starting " + name)
	cmd := exec.Command(c.Program(name), args...)
	cmd.Env = append([]string{"KUBECONFIG=" + c.Kubeconfig}, env...)
	return c.run(name, cmd)
}

// StopProgram kills a program, if it runs.
func (c *LocalCluster) StopProgram(name string) { c.kill(name) }

// ProgramLog returns the last lines that a program has written, even if it has ended.
func (c *LocalCluster) ProgramLog(name string, lines int) string {
	log, err := os.ReadFile(filepath.Join(c.LogDir(), name+".log"))
	if err != nil {
		return err.Error()
	}
	return process.Tail(log, lines)
}
