// Package helm embeds the files of the chart that the sandbox installs too, so that the two cannot differ.
package helm

import "embed"

// Definitions holds the CustomResourceDefinitions, and no other file.
//
//go:embed azure-operator/definitions/*.yaml
var Definitions embed.FS

// Admission is the YAML list of validating webhooks, without their clientConfig.
//
//go:embed azure-operator/admission.yaml
var Admission []byte

// Mutation is the YAML list of mutating webhooks. Their clientConfig has only a path.
//
//go:embed azure-operator/mutation.yaml
var Mutation []byte
