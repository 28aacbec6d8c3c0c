package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tarn/metastore"
	"tarn/openapi/cloudapi"
	"tarn/server/cloud"
	"tarn/storage"
	"tarn/storage/remote"
)

type storageOptions struct {
	root, rootCredential string
	materializationSpace string
	allowPaths           []string
	credentialLifetime   time.Duration
}

func (o *storageOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.root, "storage-root", "", "where managed tables go (default: storage, in the data folder)")
	flags.StringVar(&o.rootCredential, "storage-credential", "", "JSON file with the credential for an s3://, abfss:// or gs:// storage root")
	flags.DurationVar(&o.credentialLifetime, "credential-lifetime", time.Hour, "how long a vended credential lasts, from 15m to 1h")
	flags.StringVar(&o.materializationSpace, "materialization-space", "64GiB", "most space in the storage root for copies made for outside readers")
	flags.StringArrayVar(&o.allowPaths, "allow-path", nil, "local folder that is open to external locations (repeatable)")
}

func (o *storageOptions) location(dataDir string) (storage.Location, error) {
	return parseFolder(cmp.Or(o.root, filepath.Join(dataDir, "storage")))
}

// configure returns the local folders that queries may read.
func (o *storageOptions) configure(config *metastore.Config, private ...string) (dirs []string, err error) {
	if config.StorageRoot, err = o.location(private[0]); err != nil {
		return nil, err
	}
	if config.Storage.CredentialLifetime = o.credentialLifetime; o.credentialLifetime < 15*time.Minute || o.credentialLifetime > time.Hour {
		return nil, errors.New("--credential-lifetime must be from 15m to 1h")
	}
	space, err := humanize.ParseBytes(o.materializationSpace)
	if config.Storage.MaterializationSpace = int64(space); err != nil || config.Storage.MaterializationSpace <= 0 {
		return nil, errors.New("--materialization-space must be a size, such as 64GiB")
	}
	switch local := config.StorageRoot.Scheme() == "file"; {
	case local != (o.rootCredential == ""):
		return nil, errors.New("a --storage-root in a cloud needs --storage-credential FILE, and a local one takes none")
	case local:
		dirs = append(dirs, config.StorageRoot.Path())
	default:
		if config.Storage.RootCredential, err = loadRootCredential(o.rootCredential); err != nil {
			return nil, fmt.Errorf("--storage-credential: %w", err)
		}
		private = append(private, o.rootCredential)
	}
	for _, dir := range o.allowPaths {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--allow-path %s is not a folder", dir)
		}
		allowed, pathErr := storage.LocalLocation(dir)
		config.Storage.AllowedPaths, dirs, err = append(config.Storage.AllowedPaths, allowed), append(dirs, allowed.Path()), errors.Join(err, pathErr)
	}
	for _, path := range private {
		closed, pathErr := storage.LocalLocation(path)
		config.Storage.Private, err = append(config.Storage.Private, closed), errors.Join(err, pathErr)
	}
	return dirs, err
}

func loadRootCredential(path string) (remote.Credential, error) {
	var request cloudapi.CredentialRequest
	if err := readCredentialFile(path, &request); err != nil {
		return remote.Credential{}, err
	}
	change, err := cloud.Decode(&request)
	if err != nil {
		return remote.Credential{}, err
	}
	return change.AppliedTo(remote.Credential{})
}

func storageCommands() []*cobra.Command {
	return []*cobra.Command{credentialCommand(), locationCommand()}
}

// parseFolder reads a URL, or a path on this machine.
func parseFolder(text string) (storage.Location, error) {
	if strings.Contains(text, ":/") {
		return storage.ParseLocation(text)
	}
	return storage.LocalLocation(text)
}
