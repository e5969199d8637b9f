package admission

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/config/crd"
)

// crdSchema holds the validators that an API server builds from the CRD.
type crdSchema struct {
	structural *schema.Structural
	openAPI    validation.SchemaValidator
	rules      *cel.Validator
}

var loadSchema = sync.OnceValues(func() (*crdSchema, error) {
	var definition apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(crd.SchedulerProfiles, &definition); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	versioned := definition.Spec.Versions[0].Schema.OpenAPIV3Schema
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(versioned, &props, nil); err != nil {
		return nil, err
	}
	structural, err := schema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&props)
	return &crdSchema{structural, openAPI, cel.NewValidator(structural, true, celconfig.PerCallLimit)}, err
})

// validate takes object through the steps of a create request, and changes it as they do.
func (s *crdSchema) validate(ctx context.Context, object map[string]any) field.ErrorList {
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structural)
	defaulting.Default(object, s.structural)
	delete(object, "status")

	errs := validation.ValidateCustomResource(nil, object, s.openAPI)
	// Errors without a field only sum up those of a value that may have one of several types.
	if placed := slices.DeleteFunc(slices.Clone(errs), hasNoField); len(placed) > 0 {
		errs = placed
	}
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, object)...)
	// Rules may count on the shape that the schema promises.
	if slices.ContainsFunc(errs, func(err *field.Error) bool { return err.Type != field.ErrorTypeInvalid }) {
		return errs
	}
	broken, _ := s.rules.Validate(ctx, nil, s.structural, object, nil, celconfig.RuntimeCELCostBudget)
	return append(errs, broken...)
}

func hasNoField(err *field.Error) bool {
	return err.Field == (*field.Path)(nil).String()
}
