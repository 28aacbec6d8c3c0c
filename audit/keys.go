package audit

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/go-jose/go-jose/v4"

	"tarn/internal/keyfile"
)

// keys come from the master key, which the database never sees.
type keys struct {
	sealing []byte
	signing ed25519.PrivateKey
	// retired are those of earlier master keys, newest first.
	retired []retiredKeys
}

func deriveKeys(master keyfile.Key, retired ...RetiredKey) keys {
	k := keys{sealing: master.Derive("audit seals"), signing: ed25519.NewKeyFromSeed(master.Derive("audit signatures"))}
	for _, old := range retired {
		k.retired = append(k.retired, retiredKeys{deriveKeys(old.Key), old})
	}
	return k
}

func (k keys) seal(hash []byte) []byte {
	mac := hmac.New(sha256.New, k.sealing)
	mac.Write(hash)
	return mac.Sum(nil)
}

func (k keys) sealed(r *Record) bool { return hmac.Equal(r.Seal, k.seal(r.Hash)) }

func (k keys) sealDelivery(checkpoint int64, folder string) []byte {
	return k.seal(fmt.Appendf(nil, "delivered %d to %s", checkpoint, folder))
}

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

// open reads what sign returned, if the signature is this key's or a retired one's.
func (k keys) open(signed string, document any) error {
	err := k.openOwn(signed, document)
	for i := 0; err != nil && i < len(k.retired); i++ {
		err = k.retired[i].openOwn(signed, document)
	}
	return err
}

func (k keys) openOwn(signed string, document any) error {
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
