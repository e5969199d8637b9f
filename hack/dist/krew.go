package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
	"text/template"

	"github.com/blang/semver/v4"

	"plimsoll.dev/plimsoll/hack/internal/render"
)

//go:embed krew.tmpl
var manifestText string

// plugin is what krew's manifest says.
type plugin struct {
	Tag, Repository string
	Archives        []archive
}

type archive struct {
	OS, Arch, Program, URI string
	SHA256                 [sha256.Size]byte
}

// writePlugin writes an archive of each binary, because krew installs nothing else, and the manifest that lists the archives.
func writePlugin(out *folder, version, repository string, binaries []string) error {
	parsed, err := semver.Parse(strings.TrimPrefix(version, "v"))
	if err != nil {
		log.Printf("Warning: leaving out the krew manifest, because krew refuses VERSION=%q; write it like v1.2.3", version)
		return nil //nolint:nilerr // The other files of a build with such a version are still of use.
	}
	manifest := plugin{Tag: "v" + parsed.String(), Repository: strings.TrimSuffix(repository, "/")}
	for _, binary := range binaries {
		stem := strings.TrimSuffix(filepath.Base(binary), ".exe")
		entry := archive{Program: "plimsoll" + filepath.Ext(binary), URI: stem + ".tar.gz"}
		entry.OS, entry.Arch, _ = strings.Cut(strings.TrimPrefix(stem, "plimsoll-"), "-")
		if repository != "" {
			entry.URI = manifest.Repository + "/releases/download/" + manifest.Tag + "/" + entry.URI
		}
		content, err := pack(binary, entry.Program)
		if err := errors.Join(err, out.write(stem+".tar.gz", content)); err != nil {
			return err
		}
		entry.SHA256 = sha256.Sum256(content)
		manifest.Archives = append(manifest.Archives, entry)
	}
	var text bytes.Buffer
	err = template.Must(render.Template("krew.tmpl").Parse(manifestText)).Execute(&text, manifest)
	// Krew's index wants the file to have the plugin's name.
	return errors.Join(err, out.write("plimsoll.yaml", text.Bytes()))
}

// pack returns an archive without timestamps, so that the same binary always gives the same checksum.
func pack(binary, name string) ([]byte, error) {
	program, programErr := os.ReadFile(binary)
	license, licenseErr := os.ReadFile("LICENSE")
	var content bytes.Buffer
	compressed := gzip.NewWriter(&content)
	files := tar.NewWriter(compressed)
	err := errors.Join(programErr, licenseErr,
		files.AddFS(fstest.MapFS{name: {Data: program, Mode: 0o755}, "LICENSE": {Data: license, Mode: 0o644}}),
		files.Close(), compressed.Close())
	return content.Bytes(), err
}
