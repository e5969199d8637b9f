package main

import (
	"encoding/json"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"plimsoll.dev/plimsoll/config/crd"
)

// writeSchema writes the CRD's schema as a JSON schema, under the name that kubeconform's KIND_VERSION.json convention gives it.
func writeSchema(out *folder) error {
	var definition apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(crd.SchedulerProfiles, &definition); err != nil {
		return err
	}
	version := definition.Spec.Versions[0]
	schema := closed(*version.Schema.OpenAPIV3Schema)
	schema.Schema = "http://json-schema.org/draft-04/schema#" // OpenAPI 3.0 is based on that draft.
	text, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		return err
	}
	return out.write(definition.Spec.Names.Singular+"_"+version.Name+".json", text)
}

// closed makes a misspelt field an error. In a CRD that is the default, and in a JSON schema it is not.
func closed(schema apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps {
	switch {
	case schema.Items != nil:
		*schema.Items.Schema = closed(*schema.Items.Schema)
	case schema.AdditionalProperties != nil:
		*schema.AdditionalProperties.Schema = closed(*schema.AdditionalProperties.Schema)
	case schema.Properties != nil && schema.XPreserveUnknownFields == nil:
		schema.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: false}
	}
	for name, property := range schema.Properties {
		schema.Properties[name] = closed(property)
	}
	return schema
}
