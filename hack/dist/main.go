// Dist completes a release's folder. It takes binaries named plimsoll-OS-ARCH, and writes their archives
// and manifest for krew, the JSON schema of a profile, and the checksums of everything.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// folder is where a release's files go.
type folder struct {
	path string
	// checksums has a line for each file, as sha256sum prints it.
	checksums strings.Builder
}

func main() {
	log.SetFlags(0)
	var out folder
	flag.StringVar(&out.path, "out", "dist", "the folder to write to")
	version := flag.String("version", "", "the release's version")
	repository := flag.String("repository", "", "the URL of the GitHub repository that will have the release")
	others := flag.String("others", "", "more files of that folder to take checksums of")
	flag.Parse()

	err := errors.Join(writeSchema(&out), writePlugin(&out, *version, *repository, flag.Args()))
	for _, file := range append(flag.Args(), strings.Fields(*others)...) {
		content, readErr := os.ReadFile(file)
		out.list(filepath.Base(file), content)
		err = errors.Join(err, readErr)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(out.path, "checksums.txt"), []byte(out.checksums.String()), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (f *folder) list(name string, content []byte) {
	fmt.Fprintf(&f.checksums, "%x  %s\n", sha256.Sum256(content), name)
}

func (f *folder) write(name string, content []byte) error {
	f.list(name, content)
	return os.WriteFile(filepath.Join(f.path, name), content, 0o644)
}
