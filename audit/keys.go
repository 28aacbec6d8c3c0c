package audit

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"

	"github.com/go-jose/go-jose/v4"

	"tarn/internal/keyfile"
)

// keys come from the master key, which the database never sees.
type keys struct {
	sealing []byte
	signing ed25519.PrivateKey
}

func deriveKeys(master keyfile.Key) keys {
	return keys{master.Derive("audit seals"), ed25519.NewKeyFromSeed(master.Derive("audit signatures"))}
}

func (k keys) seal(hash []byte) []byte {
	mac := hmac.New(sha256.New, k.sealing)
	mac.Write(hash)
	return mac.Sum(nil)
}

func (k keys) sealed(r *Record) bool { return hmac.Equal(r.Seal, k.seal(r.Hash)) }

// sign returns a document as a compact JWS.
func (k keys) sign(document any) (string, error) {
	payload, err := json.Marshal(document)
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: k.signing}, nil)
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

// open reads what sign returned, if the signature holds.
func (k keys) open(signed string, document any) error {
	parsed, err := jose.ParseSignedCompact(signed, []jose.SignatureAlgorithm{jose.EdDSA})
	if err != nil {
		return err
	}
	payload, err := parsed.Verify(k.signing.Public())
	if err != nil {
		return err
	}
	return json.Unmarshal(payload, document)
}

// PublicKey is the Ed25519 key that checks the signatures, as the member x of a JWK.
func (l *Log) PublicKey() string {
	return base64.RawURLEncoding.EncodeToString(l.keys.signing.Public().(ed25519.PublicKey))
}
