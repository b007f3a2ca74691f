{{- /* The daemon's own writes must not depend on its Service. */}}
{{- $others := printf "request.userInfo.username != 'system:serviceaccount:%s:azure-operator'" .Release.Namespace }}
{{- range $kind, $file := dict "Mutating" "mutation.yaml" "Validating" "admission.yaml" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  name: azure-operator
  labels:
    {{- include "azure-operator.labels" $ | nindent 4 }}
webhooks:
  {{- range $webhook := $.Files.Get $file | fromYamlArray }}
  {{- $path := dig "clientConfig" "service" "path" "/validate" . }}
  {{- $_ := set . "clientConfig" (include "azure-operator.clientConfig" (dict "root" $ "path" $path) | fromJson) }}
  {{- $_ := set . "matchConditions" (append (.matchConditions | default list) (dict "name" "not-the-operator" "expression" $others)) }}
  {{- with include "azure-operator.watched" $ }}
  {{- $_ := set $webhook "namespaceSelector" (dict "matchLabels" (dict "kubernetes.io/metadata.name" .)) }}
  {{- end }}
  {{- list . | toYaml | nindent 2 }}
  {{- end }}
{{- end }}
