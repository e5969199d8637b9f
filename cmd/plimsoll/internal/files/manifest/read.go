// Package manifest reads Kubernetes objects from the files that users hand to
// the command line. YAML means what it means to kubectl, except that where
// kubectl would silently pick one reading of a file, this package names the line.
package manifest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Read returns the objects at paths, in order, with Lists unpacked. A path is a
// file, "-" for stdin, or a folder, which is searched for YAML and JSON files.
//
// Every error is a *Problem. Reading goes on after one, with the next document.
// A document without an apiVersion or kind comes with its error, so that a caller can look inside it.
func Read(paths []string, stdin io.Reader) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		r := reader{yield: yield, stdin: stdin, seen: map[string]bool{}}
		for _, path := range paths {
			if !r.path(path, false) {
				return
			}
		}
	}
}

// Parse is Read for the content of one file.
func Parse(name string, data []byte) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		(&parser{yield: yield, usage: &usage{}, file: name}).read(bytes.NewReader(data), int64(len(data)), 1)
	}
}

// reader walks paths. Its methods, like parser's, return false once the caller has had enough.
type reader struct {
	yield func(*Object, error) bool
	stdin io.Reader
	usage usage
	// seen keeps a file from being read twice, and links from leading in circles.
	seen map[string]bool
}

func (r *reader) path(path string, inFolder bool) bool {
	if path == "-" {
		return !r.firstVisit(path) || r.parser("<stdin>", false).read(r.stdin, 0, 1)
	}
	info, err := os.Stat(path)
	switch {
	case inFolder && (err != nil || !info.IsDir()) && !hasManifestExtension(path):
		return true
	case err != nil:
		return r.yield(nil, unreadable(path, err))
	case !r.firstVisit(canonical(path)):
		return true
	case info.IsDir():
		return r.folder(path)
	case inFolder && !info.Mode().IsRegular():
		return true
	}
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return r.yield(nil, unreadable(path, err))
	}
	defer func() { _ = file.Close() }()
	return r.parser(path, inFolder).read(file, info.Size(), 1)
}

func (r *reader) folder(path string) bool {
	entries, err := os.ReadDir(path)
	if err != nil {
		return r.yield(nil, unreadable(path, err))
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && !r.path(filepath.Join(path, entry.Name()), true) {
			return false
		}
	}
	return true
}

func (r *reader) parser(file string, inFolder bool) *parser {
	return &parser{yield: r.yield, usage: &r.usage, file: file, mayBeOtherData: inFolder}
}

func (r *reader) firstVisit(path string) bool {
	first := !r.seen[path]
	r.seen[path] = true
	return first
}

func unreadable(path string, err error) *Problem {
	if strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://") {
		return Position{File: path}.problem("addresses are not fetched; download the file, or pipe it to -f -")
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Position{File: path}.problem("cannot be read: %v", err)
}

func canonical(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func hasManifestExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}
