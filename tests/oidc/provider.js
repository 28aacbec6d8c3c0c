// Runs oidc-provider, a certified OpenID Connect provider, on loopback with a new signing key.
// Its development pages take any login and password. Usage: node provider.js PORT
import { generateKeyPairSync, randomUUID } from "node:crypto";
import Provider from "oidc-provider";

const port = Number(process.argv[2]);
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [{ ...key, kid: randomUUID() }] },
  cookies: { keys: [randomUUID()] },
  clients: ["tarn-cli", "another-app"].map((client_id) => ({
    client_id,
    application_type: "native",
    token_endpoint_auth_method: "none",
    grant_types: ["authorization_code", "refresh_token"],
    redirect_uris: ["http://127.0.0.1/callback", "http://127.0.0.1/explorer/callback"],
  })),
  claims: { email: ["email", "email_verified"], profile: ["groups"] },
  conformIdTokenClaims: false,
  // Short enough that tarn renews its token before every command.
  ttl: { IdToken: 240 },
  findAccount: (_, accountId) => ({
    accountId,
    claims: () => ({ sub: accountId, email: `${accountId}@example.com`, email_verified: true, groups: ["idp-analysts"] }),
  }),
}).listen(port, "127.0.0.1", () => console.log("ready"));
