package metastore

import (
	"context"
	"encoding/base64"
	"net/url"
	"slices"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

const (
	maxWebhooks       = 20
	maxWebhookURL     = 2048
	maxWebhookActions = 100
)

// WebhookStatus is a webhook with how its deliveries are going.
type WebhookStatus struct {
	*catalog.Webhook
	// Pending events are yet to be accepted, and Abandoned ones have run out of attempts within the last week.
	Pending, Abandoned int64
	LastError          string
}

func webhookAction(verb, name string, params ...string) action {
	return action{catalogService, verb + "Webhook", append([]string{"name", catalog.Fold(name)}, params...)}
}

// webhookKey is derived, so that the database holds no secret.
func (m *Metastore) webhookKey(id catalog.ID) []byte {
	return m.keyOfWebhook(id).Derive("webhook " + string(id))
}

// CreateWebhook adds a webhook, for an admin, and returns the secret that checks its signatures.
func (c *Call) CreateWebhook(name, address string, actions []string) (webhook *catalog.Webhook, secret string, err error) {
	parsed, urlErr := parseWebhookURL(address)
	// The rest of the URL is often a secret of the receiver's.
	err = c.change(webhookAction("create", name, "host", parsed.Host), func(_ context.Context, e *edit) error {
		switch refusal := e.subject.RequireAdmin(); {
		case refusal != nil:
			return refusal
		case urlErr != nil:
			return urlErr
		case e.snapshot.Webhook(name) != nil:
			return errs.New(errs.Exists, "WEBHOOK_ALREADY_EXISTS", "The webhook %q already exists.", name)
		case len(slices.Collect(e.snapshot.Webhooks())) >= maxWebhooks || len(actions) > maxWebhookActions:
			return errs.Limitf("There may be %d webhooks, with %d actions each.", maxWebhooks, maxWebhookActions)
		}
		for _, action := range actions {
			if err := catalog.CheckName("action", action, ". /"); err != nil {
				return err
			}
		}
		webhook = &catalog.Webhook{ID: catalog.NewID(), Name: catalog.Fold(name), URL: parsed.String(), Actions: actions, Created: e.stamp()}
		e.draft.Put(webhook)
		return catalog.CheckName("webhook", name, ". /")
	})
	if err != nil {
		return nil, "", err
	}
	return webhook, "whsec_" + base64.StdEncoding.EncodeToString(c.m.webhookKey(webhook.ID)), nil
}

func parseWebhookURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || len(address) > maxWebhookURL || parsed.User != nil {
		return &url.URL{}, errs.BadValuef("A webhook needs a URL of at most %d bytes, with a host and without a password.", maxWebhookURL)
	}
	if identity.RequireTLS(address) != nil {
		return parsed, errs.BadValuef("A webhook's URL must start with https://, unless it is on the server's own machine.")
	}
	return parsed, nil
}

// DeleteWebhook removes a webhook, for an admin. What it has yet to be told is dropped.
func (c *Call) DeleteWebhook(name string) error {
	return c.change(webhookAction("delete", name), func(_ context.Context, e *edit) error {
		if err := e.subject.RequireAdmin(); err != nil {
			return err
		}
		webhook := e.snapshot.Webhook(name)
		if webhook == nil {
			return errs.New(errs.NotFound, "WEBHOOK_NOT_FOUND", "The webhook %.255q does not exist.", name)
		}
		e.draft.Delete(webhook.ID)
		return nil
	})
}

// Webhooks lists all of them, by name, to an admin.
func (c *Call) Webhooks(ctx context.Context) ([]WebhookStatus, error) {
	return read(c, action{service: catalogService, name: "listWebhooks"}, func() (all []WebhookStatus, _ error) {
		if err := c.subject.RequireAdmin(); err != nil {
			return nil, err
		}
		rows, _ := c.m.config.Pool.Query(ctx, `
			SELECT args->>'webhook', count(*) FILTER (WHERE finalized_at IS NULL), count(*) FILTER (WHERE state = 'discarded'),
				coalesce((array_agg(errors[cardinality(errors)]->>'error' ORDER BY attempted_at DESC) FILTER (WHERE errors IS NOT NULL))[1], '')
			FROM river_job WHERE kind = $1 AND state NOT IN ('completed', 'cancelled') GROUP BY 1`, webhookJob{}.Kind()) // ForEachRow returns the error
		var id catalog.ID
		var status WebhookStatus
		statuses := map[catalog.ID]WebhookStatus{}
		_, err := pgx.ForEachRow(rows, []any{&id, &status.Pending, &status.Abandoned, &status.LastError}, func() error { statuses[id] = status; return nil })
		for webhook := range c.snapshot.Webhooks() {
			status = statuses[webhook.ID]
			status.Webhook = webhook
			all = append(all, status)
		}
		return all, postgres.Translate(err)
	})
}
