package metastore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"time"

	"tarn/audit"
	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/storage"
)

const (
	// linkLifetime is less than the hour for which a role's keys last, so that they can presign.
	linkLifetime = 45 * time.Minute

	// SharedFilesPath is where Tarn serves the files that no store presigns.
	SharedFilesPath = "/delta-sharing/files/"
)

// Links makes the URLs of a shared table's files. Each opens one file, until Expires.
type Links struct {
	Expires time.Time
	// signers has one for each folder.
	signers map[storage.Location]func(storage.Location) (string, error)
}

// ticket is what a link to a file that Tarn serves stands for.
type ticket struct {
	Token, Share catalog.ID
	As           catalog.Name
	// Terms is a digest of those on which the table was shared.
	Terms []byte
	File  storage.Location
}

// linkTerms covers the definitions that a copy was made through. A Delta table has none.
func (t *SharedTable) linkTerms() []byte {
	if hasDeltaLog(t.Object) {
		return t.digest(nil)
	}
	return t.bound(nil)
}

// Links is for a Delta table's own files, and for those of copies that this call has made or kept.
func (t *SharedTable) Links(ctx context.Context, copies ...Materialization) (Links, error) {
	c := t.call
	links := Links{earliest(t.until(), time.Now().Add(linkLifetime)), map[storage.Location]func(storage.Location) (string, error){}}
	var folders []storage.Location
	if hasDeltaLog(t.Object) && t.Loans == nil {
		folders = append(folders, c.m.locate(t.Securable))
	}
	for _, made := range copies {
		folders, links.Expires = append(folders, made.Folder), earliest(links.Expires, made.Expires)
	}
	links.Expires = links.Expires.Truncate(time.Second)
	seal, pass := c.m.sealer(ticketPurpose, nil), ticket{Token: c.request.visit.token.ID, Share: t.Share.ID, As: t.Terms.As, Terms: t.linkTerms()}
	served := func(file storage.Location) (string, error) {
		pass.File = file
		sealed, err := seal(pass, links.Expires)
		// Delta Kernel takes a URL for a presigned one only if it has a parameter of some cloud's, such as sp.
		return c.request.BaseURL + SharedFilesPath + url.PathEscape(file.Name()) + "?sp=r&ticket=" + sealed, err
	}
	for _, folder := range folders {
		// A store would not check the recipient's allowlist.
		if links.signers[folder] = served; folder.Scheme() == "file" || c.request.visit.recipient.Admission.Addresses != nil {
			continue
		}
		client, err := c.m.clientFor(ctx, c.snapshot, folder)
		if err != nil {
			return links, err
		}
		if presign, err := client.Presigner(ctx, folder, links.Expires); err != nil {
			return links, err
		} else if presign != nil {
			links.signers[folder] = presign
		}
	}
	return links, nil
}

// To returns a file's URL. It is not safe for concurrent use.
func (l Links) To(file storage.Location) (string, error) {
	for folder, sign := range l.signers {
		if folder.Contains(file) {
			return sign(file)
		}
	}
	return "", errors.New("a shared file lies outside its table")
}

// LinkRequest is a request for a file that Tarn serves.
type LinkRequest struct {
	audit.Origin
	Name, Ticket, Range string
}

// OpenShared opens a link's file, if its recipient could still ask for it, and audits that. For all but a Delta table,
// analyze must go through what a query would read.
func (m *Metastore) OpenShared(ctx context.Context, link LinkRequest, analyze func(*Call, *SharedTable) error) (content io.ReadSeekCloser, _ error) {
	var pass ticket
	request := Request{Origin: link.Origin}
	dead := errs.New(errs.Denied, "SHARING_LINK_INVALID", "The link is not valid, or has expired. Query the table again.")
	if !m.unseal(ticketPurpose, nil, link.Ticket, &pass) || pass.File.Name() != link.Name {
		return nil, m.turnAway(request, nil, dead)
	}
	c, err := m.visit(request, string(pass.Token))
	if errs.Is(err, errs.Unauthenticated) {
		err = dead
	} else if err == nil {
		err = c.pace()
	}
	if err != nil {
		return nil, err
	}
	err = c.Run(func() error {
		share := c.snapshot.Object(pass.Share)
		if share == nil {
			return c.record(c.recipientAction("ReadFile"), dead)
		}
		return c.ReadShared(ctx, "ReadFile", append(share.FullName(), pass.As...), func(t *SharedTable) error {
			if !hasDeltaLog(t.Object) {
				if err := analyze(c, t); err != nil {
					return err
				}
			} else if _, err := c.subject.Read(t.Object); err != nil {
				return err
			}
			if !bytes.Equal(t.linkTerms(), pass.Terms) {
				return dead
			}
			files, err := m.storeFor(ctx, c.snapshot, pass.File)
			if err != nil {
				return err
			}
			if content, err = files.Open(ctx, pass.File); errors.Is(err, fs.ErrNotExist) {
				return errs.New(errs.NotFound, "SHARING_FILE_GONE", "The file is gone. Query the table again.")
			}
			t.Note("file", link.Name, "range", link.Range)
			return err
		})
	})
	if err != nil && content != nil {
		return nil, errors.Join(err, content.Close())
	}
	return content, err
}
