package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"tarn/internal/errs"
	"tarn/storage"
)

const ignoresPolicies = "the store ignores session policies, so a credential would open files outside its folder"

// checkScope refuses a credential that would reach beyond its folder. Only AWS is trusted to read a policy
// as it is written: other stores are asked, with the credential itself, for files that do not exist.
func (c *Client) checkScope(ctx context.Context, temporary Temporary) error {
	own, onS3 := c.driver.(*awsDriver)
	folder := temporary.Folder
	if !onS3 || own.s3.Options().BaseEndpoint == nil || folder.Path() == "" {
		return nil
	}
	holder, missing := c.holding(temporary), "_tarn_probe_"+rand.Text()
	switch reached, err := holder.reaches(ctx, folder.Parent().Child(missing)); {
	case err != nil:
		return err
	case reached:
		return cannotVend(ignoresPolicies)
	}
	respelled := strings.Map(otherCase, keyOf(folder))
	if respelled == keyOf(folder) {
		return nil
	}
	if reached, err := holder.reaches(ctx, folder.Root().Child(respelled, missing)); err != nil || !reached {
		return err
	}
	found, err := c.holdsRespelling(ctx, folder.Root(), "", keyOf(folder), false)
	if found {
		return cannotVend("the store's policies ignore case, and it holds files at a path that differs from this one only in case")
	}
	return err
}

// checkCopies refuses a credential that could copy a file from outside its folder. A store that authorizes
// the source does so before it looks for it, so only a denial shows that it does.
func (c *Client) checkCopies(ctx context.Context, temporary Temporary) error {
	own, onS3 := c.driver.(*awsDriver)
	folder, missing := temporary.Folder, "_tarn_probe_"+rand.Text()
	if !onS3 || own.isAWS() || folder.Path() == "" {
		return nil
	}
	source := httpbinding.EscapePath(folder.Host()+folder.Parent().Child(missing).Path(), false)
	_, err := c.holding(temporary).driver.(*awsDriver).s3.CopyObject(ctx, &s3.CopyObjectInput{
		Bucket: new(folder.Host()), Key: new(keyOf(folder.Child(missing))), CopySource: &source,
	})
	switch status, _ := own.answer(err); {
	case status == http.StatusForbidden:
		return nil
	case err == nil || status == http.StatusBadRequest || status == http.StatusNotFound:
		return cannotVend("the store does not check the source of a copy, so a credential that writes could read any file. " +
			"Upgrade the store, or set allow_unchecked_copies on the storage credential")
	}
	return c.explain(err, writing, folder)
}

// holding is an S3 client as the holder of a temporary credential.
func (c *Client) holding(temporary Temporary) *Client {
	holder := *c.driver.(*awsDriver)
	own := holder.s3.Options()
	holder.useS3(aws.Config{
		Region: own.Region, HTTPClient: own.HTTPClient, BaseEndpoint: own.BaseEndpoint,
		Credentials: credentials.NewStaticCredentialsProvider(temporary.AccessKeyID, string(temporary.SecretKey), string(temporary.Token)),
	})
	return &Client{credential: c.credential, driver: &holder}
}

// reaches reports whether the store lets c read a file. Being told that it is missing shows that too.
func (c *Client) reaches(ctx context.Context, file storage.Location) (bool, error) {
	_, err := c.driver.head(ctx, file.Host(), keyOf(file))
	if err = c.explain(err, reading, file); err == nil || errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	return false, errs.Ignore(err, errs.Denied)
}

// holdsRespelling reports whether a file or folder is named start, and then rest in any case. Unless start
// already differs, rest as it is spelled does not count. It asks once for each other form of a letter,
// so its work does not grow with the number of files.
func (c *Client) holdsRespelling(ctx context.Context, root storage.Location, start, rest string, differs bool) (bool, error) {
	for i, letter := range rest {
		for _, other := range otherForms(letter) {
			prefix, found := start+rest[:i]+string(other), false
			err := c.driver.list(ctx, root.Host(), prefix, "", true, 1, func(object) bool {
				found = true
				return false
			})
			if err = c.explain(err, listing, root); err == nil && found {
				found, err = c.holdsRespelling(ctx, root, prefix, rest[i+len(string(letter)):], true)
			}
			if err != nil || found {
				return found, err
			}
		}
	}
	if !differs {
		return false, nil
	}
	_, err := c.Stat(ctx, root.Child(start+rest))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// otherForms lists the letters that a comparison without case takes for this one.
func otherForms(letter rune) (forms []rune) {
	lower := unicode.ToLower(letter)
	all := []rune{lower}
	for form := unicode.SimpleFold(lower); form != lower; form = unicode.SimpleFold(form) {
		all = append(all, form)
	}
	if lower == 'i' { // the one letter that lowers to another without folding to it
		all = append(all, 'İ')
	}
	for _, form := range all {
		if form != letter {
			forms = append(forms, form)
		}
	}
	return forms
}

// otherCase swaps a letter for one that has the same lower case, if there is one.
func otherCase(letter rune) rune {
	for _, form := range otherForms(letter) {
		if unicode.ToLower(form) == unicode.ToLower(letter) {
			return form
		}
	}
	return letter
}
