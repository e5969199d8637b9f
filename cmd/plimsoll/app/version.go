package app

import (
	"runtime"

	"github.com/spf13/cobra"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/internal/kubeversion"
	"plimsoll.dev/plimsoll/internal/version"
)

// buildVersions is version's JSON output. Fields may be added, but never changed.
type buildVersions struct {
	Version           string `json:"version"`
	KubeVersion       string `json:"kubeVersion"`
	OldestKubeVersion string `json:"oldestKubeVersion"`
	GoVersion         string `json:"goVersion"`
	Platform          string `json:"platform"`
}

func (v buildVersions) Print(p *printer.Printer) {
	p.Printf("plimsoll %s (%s, %s)\n", v.Version, v.GoVersion, v.Platform)
	p.Printf("kube-scheduler %s, for Kubernetes %s to %s\n", v.KubeVersion, v.OldestKubeVersion, v.KubeVersion)
}

func newVersionCommand() *cobra.Command {
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the versions of Plimsoll and of its scheduler",
		Example: `  # The Kubernetes version of the embedded scheduler
  plimsoll version -o json | jq -r .kubeVersion`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return output.write(cmd, buildVersions{
				Version:           version.OfBinary(),
				KubeVersion:       kubeversion.Embedded().String(),
				OldestKubeVersion: kubeversion.Oldest().String(),
				GoVersion:         runtime.Version(),
				Platform:          runtime.GOOS + "/" + runtime.GOARCH,
			})
		},
	}
	output.addTo(cmd)
	return cmd
}
