package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"
	"time"

	"tarn/internal/errs"
	"tarn/storage"
)

// Result is how a check ended.
type Result string

// The results.
const (
	Pass Result = "PASS"
	Fail Result = "FAIL"
	Skip Result = "SKIP"
)

// Finding is the outcome of trying one operation.
type Finding struct {
	Operation string
	Result    Result
	Message   string
}

type findings []Finding

func (f *findings) note(operation string, err error) (passed bool) {
	finding := Finding{operation, Pass, ""}
	if path, ok := errors.AsType[*fs.PathError](err); ok && errs.Is(err, errs.Internal) {
		finding = Finding{operation, Fail, "The server's user could not " + path.Op + " a file: " + path.Err.Error() + "."}
	} else if err != nil {
		finding = Finding{operation, Fail, errs.From(err).Message}
	}
	*f = append(*f, finding)
	return err == nil
}

func (f *findings) skip(reason string, operations ...string) {
	for _, operation := range operations {
		*f = append(*f, Finding{operation, Skip, reason})
	}
}

// Validate tries each thing that Tarn does in a folder, on a file of its own, which it then removes.
func Validate(ctx context.Context, store storage.Store, dir storage.Location) []Finding {
	var found findings
	client, _ := store.(*Client)
	probe := dir.Child("_tarn_validate_" + rand.Text())
	_, err := store.List(ctx, dir)
	found.note("LIST", err)
	written := false
	if client != nil && client.credential.ReadOnly {
		found.skip("The credential is read-only.", "WRITE")
	} else {
		written = found.note("WRITE", store.Put(ctx, probe, strings.NewReader("probe"), storage.IfAbsent))
	}
	// Being told that the file is missing also shows the right to read it.
	if _, err = storage.ReadFile(ctx, store, probe); !written && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	found.note("READ", err)
	if client != nil {
		found.tryVending(ctx, client, probe, written)
	}
	if !written {
		found.skip("No file was written.", "PUT_IF_ABSENT", "DELETE")
		return found
	}
	found.note("PUT_IF_ABSENT", refusesAgain(ctx, store, probe))
	found.note("DELETE", store.DeleteFile(context.WithoutCancel(ctx), probe))
	return found
}

func refusesAgain(ctx context.Context, store storage.Store, probe storage.Location) error {
	switch err := store.Put(ctx, probe, strings.NewReader("again"), storage.IfAbsent); {
	case err == nil:
		return errs.Invalidf("STORAGE_ERROR", "The store ignored a conditional write, so two writers of a Delta table could overwrite each other's commits.")
	case !errors.Is(err, fs.ErrExist):
		return err
	}
	return nil
}

// RequireExclusive refuses a store that accepts [storage.IfAbsent] and overwrites all the same, as some that imitate a cloud do.
// It tries each bucket once, with a file of its own in dir.
func (c *Client) RequireExclusive(ctx context.Context, dir storage.Location) error {
	d, onS3 := c.driver.(*awsDriver)
	if _, known := c.exclusive.Load(dir.Host()); known || !onS3 || d.isAWS() {
		return nil
	}
	probe := dir.Child("_tarn_probe_" + rand.Text())
	if err := c.Put(ctx, probe, strings.NewReader("probe"), storage.IfAbsent); err != nil {
		return err
	}
	err := refusesAgain(ctx, c, probe)
	if err == nil {
		c.exclusive.Store(dir.Host(), true)
	}
	_ = c.DeleteFile(ctx, probe) // a credential that only appends leaves it, under a name that readers pass over
	return err
}

// tryVending vends for a sibling of the probe. On S3, where a store may accept a policy and then ignore
// it, that credential must fail to read the probe.
func (f *findings) tryVending(ctx context.Context, client *Client, probe storage.Location, written bool) {
	sibling := probe.Parent().Child(probe.Name() + "_sibling")
	temporary, err := client.issue(ctx, Scope{Folder: sibling, Holder: "validate", Expires: time.Now().Add(shortestSession)})
	if err != nil && errs.From(err).Class == CannotVendClass {
		f.skip(errs.From(err).Message, "VEND")
		return
	}
	if _, onS3 := client.driver.(*awsDriver); !f.note("VEND", err) || !onS3 || !written {
		return
	}
	reached, err := client.holding(temporary).reaches(ctx, probe)
	if reached {
		err = cannotVend(ignoresPolicies)
	}
	f.note("VEND_SCOPE", err)
}
