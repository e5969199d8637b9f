// Package secretfile says which Secrets a profile may name, and where a scheduler finds them.
// They are mounted, so that schedulers need no permission to read Secrets and the kubelet rotates them.
package secretfile

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"plimsoll.dev/plimsoll/api/v1alpha1"
)

// MountDir is the folder in a scheduler's pod that has a subfolder for each Secret.
const MountDir = "/etc/plimsoll/secrets"

const namePrefix = "scheduler-"

// Path returns the file under dir that holds the referenced key, or "" without a reference.
func Path(dir string, ref *v1alpha1.SecretKeyReference) string {
	if ref == nil {
		return ""
	}
	return path.Join(dir, ref.Name, ref.Key)
}

// Validate checks that ref, if set, names a Secret meant for schedulers and cannot lead out of its folder.
func Validate(ref *v1alpha1.SecretKeyReference, at *field.Path) field.ErrorList {
	if ref == nil {
		return nil
	}
	var errs field.ErrorList
	if !strings.HasPrefix(ref.Name, namePrefix) {
		errs = append(errs, field.Invalid(at.Child("name"), ref.Name,
			"a profile may use only Secrets whose names start with "+namePrefix+"; copy the Secret to such a name in the operator's namespace"))
	} else if problems := validation.IsDNS1123Subdomain(ref.Name); len(problems) > 0 {
		errs = append(errs, field.Invalid(at.Child("name"), ref.Name, problems[0]))
	}
	if ref.Key == "" {
		errs = append(errs, field.Required(at.Child("key"), "name the key within the Secret"))
	} else if problems := validation.IsConfigMapKey(ref.Key); len(problems) > 0 {
		errs = append(errs, field.Invalid(at.Child("key"), ref.Key, problems[0]))
	}
	return errs
}

// List returns the references that are set.
func List(refs ...*v1alpha1.SecretKeyReference) (set []v1alpha1.SecretKeyReference) {
	for _, ref := range refs {
		if ref != nil {
			set = append(set, *ref)
		}
	}
	return set
}
