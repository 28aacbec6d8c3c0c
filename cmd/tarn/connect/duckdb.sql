-- This text holds your token: keep it private.
INSTALL iceberg;
LOAD iceberg;
CREATE SECRET tarn (TYPE iceberg, TOKEN {{literal .Token}});
{{- range .Catalogs}}
ATTACH {{literal .}} AS {{identifier .}} (TYPE iceberg, SECRET tarn, ENDPOINT {{literal $.Iceberg}});
{{- end}}
