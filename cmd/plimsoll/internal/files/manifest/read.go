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

	"k8s.io/apimachinery/pkg/util/sets"

	"plimsoll.dev/plimsoll/internal/strictjson"
)

// A file may be of any size, because a large List is read item by item.
const (
	// maxObjectSize is several times what an API server accepts.
	maxObjectSize = 16 << 20
	// maxObjects bounds one call of Read. It is enough for a snapshot of 5,000 nodes and 150,000 pods.
	maxObjects = 500_000
	// maxDepth is several times that of the deepest CRDs.
	maxDepth = 200
)

// Read returns the objects at paths, in order, with Lists unpacked. A path is a
// file, "-" for stdin, or a folder, which is searched for YAML and JSON files.
//
// Every error is a *Problem. Reading goes on after one, with the next document.
// A document without an apiVersion or kind comes with its error, so that a caller can look inside it.
func Read(paths []string, stdin io.Reader) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		r := reader{yield: yield, stdin: stdin, seen: sets.New[string]()}
		for _, path := range paths {
			r.path(path, false)
		}
	}
}

// Parse is Read for the content of one file.
func Parse(name string, data []byte) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		(&reader{yield: yield, file: name}).read(bytes.NewReader(data), 1)
	}
}

// reader is the state of one call of Read.
type reader struct {
	yield func(*Object, error) bool
	stdin io.Reader
	// seen keeps a file from being read twice, and links from leading in circles.
	seen    sets.Set[string]
	objects int
	stopped bool

	file string
	// mayBeOtherData is set until an object is found in a file that nobody named:
	// folders also hold Helm values, JSON patches and the like.
	mayBeOtherData bool
	// untyped holds the items of a large list that wait for the list's kind, which may come last.
	untyped []*strictjson.Value
}

func (r *reader) path(path string, inFolder bool) {
	r.file, r.mayBeOtherData, r.untyped = path, inFolder, nil
	info, err := os.Stat(path)
	switch isFolder := err == nil && info.IsDir(); {
	case r.stopped, inFolder && !isFolder && !hasManifestExtension(path), !r.firstVisit(path):
	case path == "-":
		r.file = "<stdin>"
		r.read(r.stdin, 1)
	case err != nil:
		r.fail(unreadable(path, err))
	case isFolder:
		r.folder(path)
	case !inFolder || info.Mode().IsRegular():
		file, err := os.Open(filepath.Clean(path))
		if err != nil {
			r.fail(unreadable(path, err))
			return
		}
		defer func() { _ = file.Close() }()
		r.read(file, 1)
	}
}

func (r *reader) folder(path string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		r.fail(unreadable(path, err))
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			r.path(filepath.Join(path, entry.Name()), true)
		}
	}
}

func (r *reader) firstVisit(path string) bool {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	defer r.seen.Insert(path)
	return !r.seen.Has(path)
}

func (r *reader) fail(problem *Problem) { r.emit(problem.Position, nil, problem) }

func (r *reader) emit(at Position, o *Object, err error) {
	if r.objects++; r.objects > maxObjects {
		o, err = nil, at.problem("the input has more than the limit of %d objects; leave out those that are not needed", maxObjects)
	}
	r.stopped = r.stopped || !r.yield(o, err) || r.objects > maxObjects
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

func hasManifestExtension(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}
