package app

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode"

	"plimsoll.dev/plimsoll/internal/featuregates"
	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

const profileHead = "apiVersion: plimsoll.dev/v1alpha1\nkind: SchedulerProfile\n"

// outcome is what a user sees of a command.
type outcome struct {
	status         int
	stdout, stderr string
}

// typed runs a command line, the program's name included, with stdin as its input.
func typed(t *testing.T, line, stdin string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := runLine(t, line, stdin, &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// runLine runs a command line, and returns its exit status.
func runLine(t *testing.T, line, stdin string, stdout, stderr io.Writer) int {
	t.Helper()
	t.Cleanup(func() {
		if err := errors.Join(featuregates.Set(nil), kubeversion.Emulate(kubeversion.Embedded())); err != nil {
			t.Error(err)
		}
	})
	root := newRootCommand(profile.BuiltInRegistry())
	root.SetContext(t.Context())
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(stdout)
	root.SetErr(stderr)
	return execute(root, strings.Fields(line))
}

// expect checks the status, and that each stream has the given text in it, or else is empty.
func (o outcome) expect(t *testing.T, status int, stdout, stderr string) outcome {
	t.Helper()
	fits := func(got, want string) bool { return strings.Contains(got, want) && (want != "" || got == "") }
	if o.status != status || !fits(o.stdout, stdout) || !fits(o.stderr, stderr) {
		t.Errorf("got status %d\nstdout: %s\nstderr: %s\nwant status %d, %q and %q", o.status, o.stdout, o.stderr, status, stdout, stderr)
	}
	return o
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	for line, want := range map[string]string{
		"plimsoll valdate":                           "did you mean validate?",
		"plimsoll validate":                          "name a file or a folder with -f",
		"plimsoll validate a.yaml":                   "put -f before each file",
		"plimsoll validate -f - --stict":             "unknown flag: --stict",
		"plimsoll validate -f - --version":           "unknown flag: --version",
		"plimsoll validate -f - -o yaml":             "use text or json",
		"plimsoll render -f - --kube-version 1.20":   "no support for Kubernetes 1.20; use 1.34 to 1.37",
		"plimsoll import -f - --kube-version latest": "not a version",
		"plimsoll render -f - -n Team_A":             "is not a namespace's name",
		"plimsoll import -f - --name My_Packer":      `--name "My_Packer": use lower-case letters`,
		"plimsoll import -f - --name=":               `--name "": give the name`,
		"plimsoll explain":                           "give either a file",
		"plimsoll explain a -f -":                    "give either a file",
		"plimsoll explain a.yaml":                    "put -f before it",
		"plimsoll explain a --kube-version 1.35":     "--kube-version and --feature-gates are for files",
		"plimsoll explain -f - --context prod":       "--context is for a profile in a cluster",
		"plimsoll why":                               "give the name of one pod",
		"plimsoll why shop/web":                      "give the namespace with -n",
		"plimsoll why web -n Shop":                   "is not a namespace's name",
		"plimsoll help valdate":                      "did you mean validate?",
		"plimsoll help validate nope":                "unknown command \"nope\" for \"plimsoll validate\"\nSee \"plimsoll --help\"",
		"plimsoll completion":                        "name a shell",
		"plimsoll completion tcsh":                   `unknown command "tcsh"`,
		"/bin/kubectl-plimsoll render":               `See "kubectl plimsoll render --help".`,
	} {
		t.Run(line, func(t *testing.T) { typed(t, line, "").expect(t, exitUsage, "", want) })
	}
}

func TestHelpVersionAndCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"plimsoll":                                   "Commands for profiles:",
		"plimsoll help":                              "Commands for profiles:",
		"plimsoll help completion bash":              "autocompletion script for the bash",
		"plimsoll --version":                         "plimsoll version ",
		"plimsoll version":                           "kube-scheduler 1.37, for Kubernetes 1.34 to 1.37",
		"plimsoll version -o json":                   `"kubeVersion": "1.37"`,
		"plimsoll completion bash":                   "__start_plimsoll",
		"/bin/kubectl-plimsoll validate --help":      "| kubectl plimsoll validate --strict",
		"/bin/kubectl-plimsoll.exe explain --help":   "kubectl plimsoll explain (-f FILE | NAME)",
		"/bin/kubectl_complete-plimsoll validate -o": "-o",
	} {
		if got := typed(t, line, ""); got.status != 0 || !strings.Contains(got.stdout, want) {
			t.Errorf("%s: got %+v, want %q", line, got, want)
		}
	}
	if got := typed(t, "/bin/kubectl-plimsoll --help", ""); strings.Contains(got.stdout, "completion") {
		t.Errorf("the plugin offers completion scripts for another command:\n%s", got.stdout)
	}
	for _, cmd := range newRootCommand(profile.BuiltInRegistry()).Commands() {
		if cmd.Example == "" {
			t.Errorf("%s has no example", cmd.Name())
		}
	}
}

func TestUsersTextCannotControlTheTerminal(t *testing.T) {
	// ESC, the one-character CSI, a right-to-left override, and a line of its own.
	const hostile = `\e[2J\u009b31m\u202e\nerror: forged`
	inputs := []string{
		profileHead + `metadata: {name: "` + hostile + `"}` + "\n" + `spec: {"a\e\u009b\u202e": 1}`,
		profileHead + `metadata: {name: a}` + "\n" + `spec: {extenders: [{urlPrefix: "http://a", filterVerb: "` + hostile + `"}]}`,
		"apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\nprofiles: [{schedulerName: a}]\n" +
			`extenders: [{urlPrefix: "http://a", filterVerb: "a\e\u009b\u202e"}]` + "\n---\napiVersion: v1\n" + `kind: "` + hostile + `"`,
	}
	for _, input := range inputs {
		for _, command := range []string{"validate", "validate -o json", "render", "explain", "import", "validate -f \x1b[2J"} {
			got := typed(t, "plimsoll "+command+" -f -", input)
			all := got.stdout + got.stderr
			if strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Contains(all, "\nerror: forged") {
				t.Errorf("%s printed %q", command, all)
			}
		}
	}
}
