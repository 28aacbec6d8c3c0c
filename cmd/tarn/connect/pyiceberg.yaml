# Save as ~/.pyiceberg.yaml. This file holds your token: keep it private.
default-catalog: {{json (index .Catalogs 0)}}
catalog:
{{- range .Catalogs}}
  {{json .}}:
    type: rest
    uri: {{json $.Iceberg}}
    warehouse: {{json .}}
    token: {{json $.Token}}
    header.X-Iceberg-Access-Delegation: vended-credentials,remote-signing
{{- end}}
