{{if .CA}}# dbt also calls the server outside SQL, and stalls there unless REQUESTS_CA_BUNDLE names {{json .CA}}.
{{end -}}
tarn:
  target: tarn
  outputs:
    tarn:
      type: databricks
      host: {{json .Host}}
      http_path: {{.Path}}
      token: {{json .Token}}
      catalog: {{json .Catalog}}
      schema: {{json .Schema}}
      threads: 4
      connection_parameters:
        enable_telemetry: false
{{- if .URI}}
        _connection_uri: {{json .URI}}
{{- end}}
{{- if .CA}}
        _tls_trusted_ca_file: {{json .CA}}
{{- end}}
