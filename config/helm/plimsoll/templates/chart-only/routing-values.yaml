{{- if and (.Values.routing).defaultProfile (not (.Values.routing).enabled) }}
{{- fail "routing.defaultProfile has no effect without routing; set routing.enabled=true, or remove routing.defaultProfile" }}
{{- end }}
