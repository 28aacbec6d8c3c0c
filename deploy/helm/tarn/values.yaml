# An image built from the Dockerfile.
image: ""
replicas: 2

# An existing Secret with the keys database-url, master.key and storage-credential.json.
secret: ""
# Such as s3://bucket/tarn.
storageRoot: ""

# Give one of these: a Secret of the type kubernetes.io/tls, or the addresses of the ingress that ends TLS.
tlsSecret: ""
trustedProxies: []

# More flags of tarn serve, such as [--flight-listen, ":8815"].
args: []
# For the caches, which take up to 20 GiB by default, and for queries that spill.
scratchSize: 50Gi
resources:
  requests: { cpu: "2", memory: 8Gi }
  limits: { memory: 8Gi }
serviceAccountName: ""
