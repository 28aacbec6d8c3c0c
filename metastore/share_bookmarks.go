package metastore

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"golang.org/x/crypto/chacha20poly1305"

	"tarn/catalog"
	"tarn/internal/errs"
)

const (
	// bookmarkLifetime bounds how long a recipient can hold on to a version, however often it refreshes.
	bookmarkLifetime = 12 * time.Hour

	ticketPurpose, bookmarkPurpose = "links to shared files", "bookmarks in shared tables"
)

// Bookmark is what a recipient needs to go on with an answer, on any replica: for its next page, or for fresh URLs.
type Bookmark struct {
	// Version is the answer's or, with Last, the first of its commits.
	Version, Last int64
	// Copy is the materialization among its files, if any.
	Copy catalog.ID
	// Skip counts the files of the pages before.
	Skip    int
	Expires time.Time
}

// digest changes with all that decides how much of the table the recipient gets, and with more.
func (t *SharedTable) digest(more any) []byte {
	v := t.call.request.visit
	encoded, _ := json.Marshal([]any{ // plain data always encodes
		v.recipient.ID, v.recipient.Name, v.properties, t.Share.ID, t.Share.Owner, t.ID, t.Terms.History, t.Terms.StartVersion, t.Terms.Partitions, more,
	})
	sum := sha256.Sum256(encoded)
	return sum[:16]
}

// bound ties a bookmark to a question, and to the definitions of all that the call has read so far.
func (t *SharedTable) bound(question any) []byte {
	claims := make([]string, len(t.call.permits))
	for i, claim := range t.call.permits {
		claims[i] = fmt.Sprint(claim)
	}
	slices.Sort(claims)
	return t.digest([]any{question, slices.Compact(claims)})
}

// Mark returns a bookmark as a token, which is good for the same recipient, table and question.
func (t *SharedTable) Mark(question any, bookmark Bookmark) (string, error) {
	if bookmark.Expires = t.call.now.Add(bookmarkLifetime); t.resumed != nil {
		bookmark.Expires = t.resumed.Expires
	}
	return t.call.m.sealer(bookmarkPurpose, t.bound(question))(bookmark, bookmark.Expires)
}

// Resume makes the table the one that a token was given for, whether or not its history is shared.
func (t *SharedTable) Resume(question any, token string) (bookmark Bookmark, _ error) {
	if !t.call.m.unseal(bookmarkPurpose, t.bound(question), token, &bookmark) {
		return bookmark, StaleToken()
	}
	t.resumed = &bookmark
	return bookmark, nil
}

// StaleToken refuses a page token or a refresh token.
func StaleToken() error {
	return errs.Invalidf("SHARING_TOKEN_INVALID", "The page or refresh token has expired, is for another request, or is older than a change "+
		"to what is shared. Start the read again.")
}

const expiryBytes = 8

// sealer turns values into text that only replicas can read or make. Its nonces are long enough to be random at any rate.
func (m *Metastore) sealer(purpose string, boundTo []byte) func(value any, expires time.Time) (string, error) {
	aead, keyErr := chacha20poly1305.NewX(m.config.Key.Derive(purpose))
	return func(value any, expires time.Time) (string, error) {
		encoded, err := json.Marshal(value)
		if err = cmp.Or(keyErr, err); err != nil {
			return "", err
		}
		nonce := make([]byte, aead.NonceSize())
		rand.Read(nonce)
		return base64.RawURLEncoding.EncodeToString(aead.Seal(nonce, nonce, binary.BigEndian.AppendUint64(encoded, uint64(expires.UnixMilli())), boundTo)), nil
	}
}

// unseal reports whether text is a sealed value that has not expired.
func (m *Metastore) unseal(purpose string, boundTo []byte, text string, value any) bool {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err != nil || len(sealed) < chacha20poly1305.NonceSizeX {
		return false
	}
	for key := range m.honoredKeys(purpose) {
		aead, _ := chacha20poly1305.NewX(key) // the key has a valid length
		if plain, err := aead.Open(nil, sealed[:aead.NonceSize()], sealed[aead.NonceSize():], boundTo); err == nil {
			end := len(plain) - expiryBytes
			return time.Now().UnixMilli() < int64(binary.BigEndian.Uint64(plain[end:])) && json.Unmarshal(plain[:end], value) == nil
		}
	}
	return false
}
