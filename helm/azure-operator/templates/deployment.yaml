{{- $credential := .Values.azure.credential }}
{{- $mounted := has $credential.type (list "workloadIdentity" "clientSecret" "clientCertificate") }}
{{- $checksum := print (include "azure-operator.settings" .) .Values.azure.caBundle | sha256sum }}
{{- range $shard := .Values.shards | default (list "") }}
{{- with $ }}
{{- $selector := include "azure-operator.selector" . | fromYaml }}
{{- $filter := list }}
{{- if $shard }}
{{- $_ := set $selector "azure-operator.dev/shard" $shard }}
{{- $filter = list (print "--service.kubernetes.watchfilter=" $shard) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "azure-operator.metadata" (dict "root" $ "suffix" (and $shard (print "-" $shard))) }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- $selector | toYaml | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "azure-operator.labels" . | fromYaml) $selector (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "azure-operator.dev/config-checksum" $checksum) (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: azure-operator
      # The variables that Kubernetes makes for our Service would start with AZURE_OPERATOR_, as settings do.
      enableServiceLinks: false
      # The pause before the stop, and the 30 seconds that running reconciles are given.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: azure-operator
          image: {{ include "azure-operator.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{ concat (list "daemon" "--config=/etc/azure-operator/config.yaml") $filter (.Values.extraArgs | default list) | toJson }}
          env:
            {{- $limit := dig "limits" "memory" "" (.Values.resources | default dict) }}
            {{- range .Values.extraEnv }}
            {{- /* A server-side apply refuses a name that is listed twice. */}}
            {{- if eq .name "GOMEMLIMIT" }}{{ $limit = "" }}{{ end }}
            {{- if and .value (eq .name "AZURE_OPERATOR_SERVICE_AZURE_CLIENTSECRET") }}
            {{- fail "extraEnv: a client secret would be readable in the release and its Deployment: name a Secret in azure.credential.secretName" }}
            {{- end }}
            - {{ toJson . }}
            {{- end }}
            {{- with $limit }}
            - name: GOMEMLIMIT
              value: {{ include "azure-operator.softLimit" . | quote }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: 8080
            - name: webhook
              containerPort: 9443
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # API servers go on calling the webhooks until they learn that the pod is leaving.
            preStop:
              sleep: {seconds: 5}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: config
              mountPath: /etc/azure-operator
              readOnly: true
            {{- if $mounted }}
            - name: credential
              mountPath: /var/run/azure-operator
              readOnly: true
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
        {{- range .Values.extraContainers }}
        - {{ toJson . }}
        {{- end }}
      volumes:
        - name: config
          configMap:
            name: azure-operator
        {{- if eq $credential.type "workloadIdentity" }}
        {{- $suffix := get (dict "AzureChinaCloud" "China" "AzureUSGovernmentCloud" "USGov") .Values.azure.cloud }}
        # Projected here, so that Azure's workload identity webhook is not needed.
        - name: credential
          projected:
            sources:
              - serviceAccountToken:
                  path: credential
                  audience: api://AzureADTokenExchange{{ $suffix }}
                  expirationSeconds: 3600
        {{- else if $mounted }}
        - name: credential
          secret:
            secretName: {{ quote $credential.secretName }}
            defaultMode: 0440
            items:
              - key: {{ quote $credential.secretKey }}
                path: credential
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- $selector | toYaml | nindent 14 }}
      nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") (.Values.nodeSelector | default dict) | toJson }}
      {{- range $field := list "priorityClassName" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ toJson . }}
        {{- end }}
      {{- end }}
{{- end }}
{{- end }}
