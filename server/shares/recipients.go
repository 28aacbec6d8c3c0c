package shares

import (
	"cmp"
	"context"
	"io"
	"math"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/sharesapi"
	"tarn/server/httpx"
)

func recipientInfo(ctx context.Context, info metastore.Info) api.RecipientInfo {
	recipient := api.RecipientInfo{
		ID: string(info.ID), Name: info.Name, Owner: info.OwnerName, Comment: info.Comment, MetastoreID: string(info.Parent), AuthenticationType: "TOKEN",
		CreatedAt: info.Created.At.UnixMilli(), CreatedBy: info.Created.By, UpdatedAt: info.Updated.At.UnixMilli(), UpdatedBy: info.Updated.By,
	}
	if info.Properties != nil {
		recipient.PropertiesKvpairs = &api.RecipientProperties{Properties: info.Properties}
	}
	if addresses := info.Admission.Addresses; addresses != nil {
		recipient.IPAccessList = &api.Allowlist{AllowedIPAddresses: httpx.Map(addresses, netip.Prefix.String)}
	}
	recipient.Tokens = httpx.Map(info.Admission.Tokens, func(token catalog.RecipientToken) api.RecipientToken {
		link := httpx.Call(ctx).ActivationLink(info, token)
		recipient.Activated, recipient.ActivationURL, recipient.ExpirationTime = token.Hash != "", cmp.Or(link, recipient.ActivationURL), token.Expires.UnixMilli()
		return api.RecipientToken{
			ID: string(token.ID), CreatedAt: token.Created.At.UnixMilli(), CreatedBy: token.Created.By, ExpirationTime: token.Expires.UnixMilli(), ActivationURL: link,
		}
	})
	return recipient
}

func answerRecipient(ctx context.Context) func(metastore.Info, error) (api.RecipientInfo, error) {
	return func(info metastore.Info, err error) (api.RecipientInfo, error) {
		if err != nil {
			return api.RecipientInfo{}, err
		}
		return recipientInfo(ctx, info), nil
	}
}

func expiry(milliseconds int64) (moment time.Time) {
	if milliseconds != 0 {
		moment = time.UnixMilli(milliseconds)
	}
	return moment
}

// decodeRecipient gives nil for properties that stay as they are.
func decodeRecipient(in *api.RecipientChange) (terms metastore.RecipientTerms, properties map[string]string, _ error) {
	if cmp.Or(in.AuthenticationType, "TOKEN") != "TOKEN" {
		return terms, nil, errs.Unsupportedf("The authentication type %.50q", in.AuthenticationType)
	}
	if terms.Expires = expiry(in.ExpirationTime); in.IPAccessList != nil {
		terms.Addresses = append([]string{}, in.IPAccessList.AllowedIPAddresses...)
	}
	if in.PropertiesKvpairs != nil {
		if properties = in.PropertiesKvpairs.Properties; properties == nil {
			properties = map[string]string{}
		}
	}
	return terms, properties, nil
}

func (handlers) CreateRecipient(ctx context.Context, r api.CreateRecipientRequestObject) (api.CreateRecipientResponseObject, error) {
	terms, properties, err := decodeRecipient(r.Body)
	if err != nil {
		return nil, err
	}
	body := &catalog.Body{Comment: *cmp.Or(r.Body.Comment, new("")), Properties: properties}
	recipient, err := answerRecipient(ctx)(httpx.Call(ctx).CreateRecipient(catalog.Name{r.Body.Name}, body, r.Body.Owner, terms))
	return api.CreateRecipient200JSONResponse(recipient), err
}

func (handlers) ListRecipients(ctx context.Context, r api.ListRecipientsRequestObject) (api.ListRecipientsResponseObject, error) {
	infos, next, err := list(ctx, catalog.Recipient, r.Params.MaxResults, r.Params.PageToken)
	recipients := httpx.Map(infos, func(info metastore.Info) api.RecipientInfo { return recipientInfo(ctx, info) })
	return api.ListRecipients200JSONResponse{Recipients: recipients, NextPageToken: next}, err
}

func (handlers) GetRecipient(ctx context.Context, r api.GetRecipientRequestObject) (api.GetRecipientResponseObject, error) {
	recipient, err := answerRecipient(ctx)(httpx.Call(ctx).Get(ctx, catalog.Recipient, catalog.Name{r.Name}))
	return api.GetRecipient200JSONResponse(recipient), err
}

func (handlers) UpdateRecipient(ctx context.Context, r api.UpdateRecipientRequestObject) (api.UpdateRecipientResponseObject, error) {
	changes := alteration(r.Body.NewName, r.Body.Owner, r.Body.Comment)
	terms, properties, err := decodeRecipient(r.Body)
	if changes.Properties = properties; err != nil {
		return nil, err
	}
	recipient, err := answerRecipient(ctx)(httpx.Call(ctx).AlterRecipient(ctx, catalog.Name{r.Name}, changes, terms))
	return api.UpdateRecipient200JSONResponse(recipient), err
}

func (handlers) DeleteRecipient(ctx context.Context, r api.DeleteRecipientRequestObject) (api.DeleteRecipientResponseObject, error) {
	return api.DeleteRecipient200JSONResponse{}, httpx.Call(ctx).Drop(catalog.Recipient, catalog.Name{r.Name}, false)
}

func (handlers) RotateRecipientToken(ctx context.Context, r api.RotateRecipientTokenRequestObject) (api.RotateRecipientTokenResponseObject, error) {
	grace := time.Duration(max(-1, min(r.Body.ExistingTokenExpireInSeconds, math.MaxInt32))) * time.Second
	recipient, err := answerRecipient(ctx)(httpx.Call(ctx).RotateRecipientToken(ctx, catalog.Name{r.Name}, grace))
	return api.RotateRecipientToken200JSONResponse(recipient), err
}

func (handlers) GetRecipientShares(ctx context.Context, r api.GetRecipientSharesRequestObject) (api.GetRecipientSharesResponseObject, error) {
	grants, err := httpx.Call(ctx).RecipientGrants(catalog.Name{r.Name})
	return api.GetRecipientShares200JSONResponse{PermissionsOut: httpx.Map(grants, func(grant metastore.Grant) api.ShareGrants {
		return api.ShareGrants{ShareName: grant.On.Name, PrivilegeAssignments: assignments(grant)}
	})}, err
}

// profileFile is a secret that a browser saves and nothing caches.
type profileFile api.RecipientProfile

func profileOf(ctx context.Context, profile metastore.RecipientProfile) profileFile {
	return profileFile{
		ShareCredentialsVersion: 1, Endpoint: httpx.From(ctx).BaseURL + "/delta-sharing", BearerToken: string(profile.Secret),
		ExpirationTime: profile.Expires.UTC().Format("2006-01-02T15:04:05.000Z"),
	}
}

func (p profileFile) VisitActivateRecipientResponse(w http.ResponseWriter) error {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Disposition", `attachment; filename="config.share"`)
	httpx.WriteJSON(w, http.StatusOK, p)
	return nil
}

func (p profileFile) VisitIssueRecipientProfileResponse(w http.ResponseWriter) error {
	return p.VisitActivateRecipientResponse(w)
}

func (handlers) IssueRecipientProfile(ctx context.Context, r api.IssueRecipientProfileRequestObject) (api.IssueRecipientProfileResponseObject, error) {
	profile, err := httpx.Call(ctx).IssueRecipientToken(catalog.Name{r.Name}, expiry(r.Body.ExpirationTime))
	return profileOf(ctx, profile), err
}

// activationPage keeps a link from being used up by a program that previews it.
type activationPage struct{}

func (activationPage) VisitActivateRecipientResponse(w http.ResponseWriter) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; form-action 'self'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, `<!doctype html><html lang="en"><title>Data is shared with you</title><h1>Data is shared with you</h1>
<p>Your profile file opens it in any Delta Sharing client. It can be downloaded only once. Keep it as you would a password.</p>
<form><button name="download" value="true">Download the profile file</button></form></html>
`) // if this fails, the client has gone
	return nil
}

func (h handlers) ActivateRecipient(ctx context.Context, r api.ActivateRecipientRequestObject) (api.ActivateRecipientResponseObject, error) {
	if strings.Contains(r.Params.Accept, "text/html") && !r.Params.Download {
		return activationPage{}, h.metastore.CheckActivation(httpx.From(ctx).Origin, r.Code)
	}
	profile, err := h.metastore.Activate(httpx.From(ctx).Origin, r.Code)
	return profileOf(ctx, profile), err
}

func (h handlers) CheckActivation(ctx context.Context, r api.CheckActivationRequestObject) (api.CheckActivationResponseObject, error) {
	return api.CheckActivation200JSONResponse{}, h.metastore.CheckActivation(httpx.From(ctx).Origin, r.Code)
}
