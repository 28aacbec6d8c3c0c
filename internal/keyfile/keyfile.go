// Package keyfile owns the master key that replicas share, and the keys derived from it.
package keyfile

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const keyBytes = 32

// Key is the master key. It is never used directly: each purpose derives its own.
type Key struct{ secret []byte }

// Load is [Read], but first creates a random key if there is none.
func Load(path string) (Key, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return Key{}, fmt.Errorf("create the key file: %w", err)
		}
	}
	return Read(path)
}

// Read returns the key at path.
func Read(path string) (Key, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return Key{}, fmt.Errorf("read the key file: %w", err)
	}
	secret := strings.TrimSpace(string(content))
	if len(secret) < keyBytes {
		return Key{}, fmt.Errorf("the key file %s must hold at least %d random bytes", path, keyBytes)
	}
	return Key{[]byte(secret)}, nil
}

// FromSecret is the reverse of [Key.Secret].
func FromSecret(secret []byte) Key { return Key{secret} }

// Secret is the key itself, to be kept under its successor.
func (k Key) Secret() []byte { return k.secret }

// Replace puts a new key at path once adopt has accepted it, and returns the file that has the old one. The new key is on
// disk before adopt sees it, and a call that follows one that was cut short offers the same key again.
func Replace(path string, adopt func(Key) error) (oldFile string, _ error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	old, err := Read(path)
	if err != nil {
		return "", err
	}
	nextFile, oldFile := path+".next", fmt.Sprintf("%s.retired-%.8s", path, old.Fingerprint())
	next, err := Load(nextFile)
	if err == nil {
		err = adopt(next)
	}
	if err != nil {
		return "", err
	}
	if err := os.Link(path, oldFile); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return oldFile, errors.Join(os.Rename(nextFile, path), syncFolderOf(path))
}

func syncFolderOf(path string) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// create links a finished file into place, so that replicas that start together agree on one key.
func create(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	secret := make([]byte, keyBytes)
	rand.Read(secret)
	_, err = fmt.Fprintln(draft, hex.EncodeToString(secret))
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolderOf(path)
}

// Derive returns the 32-byte key for one purpose.
func (k Key) Derive(purpose string) []byte {
	derived, err := hkdf.Key(sha256.New, k.secret, nil, purpose, keyBytes)
	if err != nil {
		panic(err) // only for lengths that HKDF cannot give
	}
	return derived
}

// Cipher returns AES-GCM under the key for one purpose. It draws its own nonces.
func (k Key) Cipher(purpose string) cipher.AEAD {
	block, _ := aes.NewCipher(k.Derive(purpose))   // the key has a valid length
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the cipher is AES
	return aead
}

// Fingerprint tells keys apart without revealing them.
func (k Key) Fingerprint() string { return hex.EncodeToString(k.Derive("fingerprint")) }

func (Key) String() string { return "[redacted]" }
