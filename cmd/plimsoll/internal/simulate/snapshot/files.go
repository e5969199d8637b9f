package snapshot

import (
	"errors"
	"fmt"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/printer"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// maxProblems keeps a fault that every object of a snapshot has from filling the screen.
const maxProblems = 10

// ReadFiles is lenient: the cluster may be of a version with other fields.
func (s *Snapshot) ReadFiles(paths []string, stdin io.Reader, progress *printer.Progress) error {
	read := 0
	return s.readObjects(paths, stdin, func(*manifest.Object) error {
		if read++; read%1000 == 0 {
			progress.Set("Reading the cluster: %d objects", read)
		}
		return nil
	})
}

// ReadMetrics adds saved NodeMetrics and PodMetrics, and refuses any other kind.
func (s *Snapshot) ReadMetrics(paths []string, stdin io.Reader) error {
	const hint = `--node-metrics takes the output of "kubectl get nodes.metrics.k8s.io,pods.metrics.k8s.io -A -o yaml"`
	found := false
	err := s.readObjects(paths, stdin, func(source *manifest.Object) error {
		if source.Kind != "NodeMetrics" && source.Kind != "PodMetrics" || NewObject(source) == nil {
			return source.Problem("kind", fmt.Sprintf("this is a %s (%s); %s", source.Kind, source.APIVersion, hint))
		}
		found = found || source.Kind == "NodeMetrics"
		return nil
	})
	if err == nil && !found && len(paths) > 0 {
		return fmt.Errorf("%s holds no NodeMetrics; %s", strings.Join(paths, ", "), hint)
	}
	return err
}

// errSkip is what a check returns for an object that is of no interest.
var errSkip = errors.New("skip this object")

// ReadNodes decodes only a snapshot's nodes.
func ReadNodes(paths []string, stdin io.Reader) ([]*corev1.Node, error) {
	cluster := New(profile.BuiltInRegistry())
	err := cluster.readObjects(paths, stdin, func(source *manifest.Object) error {
		if source.Kind != "Node" && NewObject(source) != nil {
			return errSkip
		}
		return nil
	})
	nodes := cluster.Nodes()
	if err == nil && len(nodes) == 0 {
		err = fmt.Errorf(`%s holds no nodes; --snapshot takes the output of "kubectl get nodes -o yaml"`, strings.Join(paths, ", "))
	}
	return nodes, err
}

// readObjects adds the objects that pass check. Those of a later path replace those of an earlier one.
func (s *Snapshot) readObjects(paths []string, stdin io.Reader, check func(*manifest.Object) error) error {
	var errs []error
	for _, path := range paths {
		seen := sets.New[objectKey]()
		for source, err := range manifest.Read([]string{path}, stdin) {
			if err == nil {
				err = check(source)
			}
			if err == nil {
				err = s.addSaved(source, seen)
			}
			if err != nil && !errors.Is(err, errSkip) {
				errs = append(errs, err)
			}
			if err := s.CheckSize(); err != nil {
				return errors.Join(append(errs, fmt.Errorf("%s: %w", path, err))...)
			}
			if len(errs) == maxProblems {
				return errors.Join(append(errs, errors.New("stopped reading here; there may be more"))...)
			}
		}
	}
	return errors.Join(errs...)
}

type objectKey struct{ kind, namespace, name string }

// addSaved refuses an object that is among those seen in the same file or folder.
func (s *Snapshot) addSaved(source *manifest.Object, seen sets.Set[objectKey]) error {
	obj := NewObject(source)
	if obj == nil {
		return CheckKind(source)
	}
	if err := source.Decode(obj); err != nil {
		return err
	}
	if obj.GetName() == "" {
		return source.Problem("metadata.name", "this "+source.Kind+" has no name; give it one")
	}
	if errs := checkSaved(obj); len(errs) > 0 {
		return Locate(source, errs...)
	}
	s.Add(obj)
	// A node that was copied to make another would take the first one's place.
	key := objectKey{source.Kind, obj.GetNamespace(), obj.GetName()}
	if seen.Has(key) {
		return source.Problem("metadata.name", fmt.Sprintf("an earlier %s is also named %q; rename or remove one", key.kind, key.name))
	}
	seen.Insert(key)
	return nil
}

// Locate gives errors about an object their file and lines.
func Locate(source *manifest.Object, errs ...*field.Error) error {
	var problems manifest.Problems
	for _, e := range errs {
		problems = append(problems, source.Problem(e.Field, e.ErrorBody()))
	}
	problems.Sort()
	return problems.Err()
}
