// Package admission validates a SchedulerProfile as a cluster would, but without one.
// It runs the API server's checks, and merges their errors with the operator's.
package admission

import (
	"context"
	"encoding/json"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"plimsoll.dev/plimsoll/api/v1alpha1"
	"plimsoll.dev/plimsoll/cmd/plimsoll/internal/files/manifest"
	"plimsoll.dev/plimsoll/internal/strictjson"
	"plimsoll.dev/plimsoll/scheduler/profile"
)

// maxErrors is the most errors that one stage may find for the next stage to run.
// Merging the errors of two stages takes time in proportion to their product.
const maxErrors = 100

// Resolver is the operator's validation. It returns either a result or errors.
type Resolver func(*v1alpha1.SchedulerProfile) (*profile.Resolved, field.ErrorList)

// Review decodes and resolves a SchedulerProfile from a file. Unless there are
// problems, which come in the file's order, both other results are complete.
func Review(ctx context.Context, o *manifest.Object, resolve Resolver) (*v1alpha1.SchedulerProfile, *profile.Resolved, manifest.Problems) {
	var p v1alpha1.SchedulerProfile
	written, unread := o.Conform(&p)
	if len(unread) > maxErrors || len(unread) > 0 && unread[0].Field == "" {
		return &p, nil, unread
	}
	resolved, errs := check(ctx, &p, written, resolve)

	problems := slices.Clone(unread)
	for _, err := range errs {
		if !slices.ContainsFunc(unread, func(cause *manifest.Problem) bool { return follows(err, cause.Field) }) {
			problems = append(problems, Problem(o, err.Field, err))
		}
	}
	if len(problems) > 0 {
		problems.Sort()
		return &p, nil, problems
	}
	return &p, resolved, nil
}

// Check resolves a SchedulerProfile that a program has made.
func Check(ctx context.Context, p *v1alpha1.SchedulerProfile, resolve Resolver) (*profile.Resolved, field.ErrorList) {
	written, err := json.Marshal(p)
	if err != nil {
		return nil, field.ErrorList{field.InternalError(nil, err)}
	}
	return check(ctx, p, written, resolve)
}

func check(ctx context.Context, p *v1alpha1.SchedulerProfile, written []byte, resolve Resolver) (*profile.Resolved, field.ErrorList) {
	schema, err := loadSchema()
	var object map[string]any
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(written, &object)
	}
	if err != nil {
		return nil, field.ErrorList{field.InternalError(nil, err)}
	}

	resolved, errs := resolve(p)
	if len(errs) > maxErrors {
		return nil, errs
	}
	fromSchema := append(checkMetadata(p.ObjectMeta), schema.validate(ctx, object)...)
	for _, err := range fromSchema {
		tidy(err)
	}
	// A value that may have one of several types fails once for each.
	fromSchema = slices.CompactFunc(fromSchema, func(a, b *field.Error) bool {
		return a.Field == b.Field && (a.Type == field.ErrorTypeTypeInvalid || b.Type == field.ErrorTypeTypeInvalid)
	})
	// Where the resolver and the schema report the same mistake, the resolver's message is more helpful.
	errs = strictjson.Merge(errs, fromSchema)
	if len(errs) > 0 {
		return nil, errs
	}
	return resolved, nil
}

func checkMetadata(meta metav1.ObjectMeta) field.ErrorList {
	// The API server sets these itself. Kustomize gives a namespace to every kind that it does not know.
	meta.Namespace, meta.Generation, meta.ManagedFields = "", 0, nil
	return apivalidation.ValidateObjectMeta(&meta, false, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
}
