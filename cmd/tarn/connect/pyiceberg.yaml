# Save as ~/.pyiceberg.yaml. This file holds your token: keep it private.
default-catalog: {{yaml (index .Catalogs 0)}}
catalog:
{{- range .Catalogs}}
  {{yaml .}}:
    type: rest
    uri: {{yaml $.Iceberg}}
    warehouse: {{yaml .}}
    token: {{yaml $.Token}}
    header.X-Iceberg-Access-Delegation: vended-credentials,remote-signing
{{- end}}
