package app

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"plimsoll.dev/plimsoll/scheduler/profile"
	"plimsoll.dev/plimsoll/test/docs"
)

// The pages of cobra/doc would repeat kubectl's flags for each command, and list hundreds of kube-scheduler's.
func TestGeneratedCommandReference(t *testing.T) {
	t.Chdir("../../..")
	// These variables set the defaults of the operator's flags.
	for _, variable := range regexp.MustCompile(`\$([A-Z_]+)`).FindAllStringSubmatch(newOperatorCommand(nil).Flags().FlagUsages(), -1) {
		t.Setenv(variable[1], "")
	}
	var kubectl clusterFlags
	kubectl.addTo(&cobra.Command{})

	var page strings.Builder
	root := newRootCommand(profile.BuiltInRegistry())
	for _, cmd := range root.Commands() {
		fmt.Fprintf(&page, "\n## %s\n\n", cmd.Name())
		if cmd.Long == "" {
			cmd.Long = cmd.Short + "."
		}
		fmt.Fprintf(&page, "%s\n\n```sh\n%s\n```\n\n", cmd.Long, regexp.MustCompile(`(?m)^  `).ReplaceAllString(cmd.Example, ""))
		if cmd.Name() == "scheduler" {
			continue
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if kubectl.flags.Lookup(flag.Name) == nil {
				page.WriteString(describeFlag(flag))
			}
		})
	}
	docs.Generated(t, "docs/reference/commands.md", page.String())
}

func describeFlag(flag *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(flag)
	name := strings.TrimSpace("--" + flag.Name + " " + value)
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", " + name
	}
	switch flag.DefValue {
	case "", "[]", "0", "false":
		return fmt.Sprintf("- `%s`: %s\n", name, usage)
	}
	return fmt.Sprintf("- `%s` (default `%s`): %s\n", name, flag.DefValue, usage)
}
