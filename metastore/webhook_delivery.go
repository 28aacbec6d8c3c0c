package metastore

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"tarn/catalog"
	"tarn/federation"
)

const (
	// webhookQueue has workers of its own, so that a slow receiver holds up no other work.
	webhookQueue   = "webhooks"
	webhookWorkers = 16
	webhookTimeout = 15 * time.Second
)

// webhookJob is an entry of the outbox.
type webhookJob struct {
	Webhook catalog.ID `json:"webhook"`
	EventID string     `json:"event_id"`
	// Event is bytes, which every attempt sends alike, and which Postgres takes whatever text they hold.
	Event []byte `json:"event"`
}

func (webhookJob) Kind() string { return "webhook" }

// cloudEvent is in CloudEvents' JSON format.
type cloudEvent struct {
	SpecVersion string    `json:"specversion"`
	ID          string    `json:"id"`
	Source      string    `json:"source"`
	Type        string    `json:"type"`
	Subject     string    `json:"subject,omitempty"`
	Time        time.Time `json:"time"`
	ContentType string    `json:"datacontenttype"`
	Data        struct {
		Principal string            `json:"principal"`
		RequestID string            `json:"request_id"`
		Params    map[string]string `json:"params"`
	} `json:"data"`
}

// announce puts a change into the outbox of each webhook that wants it, in the change's own transaction.
func (e *edit) announce(c *Call) {
	var jobs []river.InsertManyParams
	for webhook := range e.snapshot.Webhooks() {
		for _, done := range e.audited {
			name := done.announcedAs()
			if name == "" || len(webhook.Actions) > 0 && !slices.Contains(webhook.Actions, name) {
				continue
			}
			event := cloudEvent{
				SpecVersion: "1.0", ID: uuid.NewString(), Source: "urn:uuid:" + string(e.snapshot.Root().ID), Type: "tarn." + name,
				Time: e.now.UTC(), ContentType: "application/json",
			}
			event.Data.Principal, event.Data.RequestID, event.Data.Params = e.subject.Principal.Name, c.request.RequestID, map[string]string{}
			for pair := range slices.Chunk(done.params, 2) {
				event.Data.Params[pair[0]] = pair[1]
			}
			event.Subject = event.Data.Params["full_name_arg"]
			encoded, _ := json.Marshal(event) // plain data always encodes
			jobs = append(jobs, river.InsertManyParams{Args: webhookJob{webhook.ID, event.ID, encoded}, InsertOpts: &river.InsertOpts{Queue: webhookQueue}})
		}
	}
	if jobs != nil {
		e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error {
			_, err := c.m.background.queue.InsertManyTx(ctx, tx, jobs)
			return err
		})
	}
}

// announcedAs is empty for a read that has only brought the catalog up to date. The audit log calls a write to a table a get.
func (a action) announcedAs() string {
	switch operation := slices.Index(a.params, "operation") + 1; {
	case a.name == "getTable" && operation > 0 && a.params[operation] != "READ":
		return "writeTable"
	case strings.HasPrefix(a.name, "get") || strings.HasPrefix(a.name, "list"):
		return ""
	}
	return a.name
}

func (m *Metastore) addWebhookWorker(workers *river.Workers) {
	client := &http.Client{
		Transport: &http.Transport{DialContext: federation.NewGuard(&m.config.Pool.Config().ConnConfig.Config).Dial, IdleConnTimeout: time.Minute},
		Timeout:   webhookTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[webhookJob]) error {
		snapshot, err := m.store.Current()
		if err != nil {
			return err
		}
		for webhook := range snapshot.Webhooks() {
			if webhook.ID == job.Args.Webhook {
				return m.post(ctx, client, webhook, job.Args)
			}
		}
		return nil
	}))
}

// post signs as the Standard Webhooks specification says.
func (m *Metastore) post(ctx context.Context, client *http.Client, webhook *catalog.Webhook, job webhookJob) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook.URL, bytes.NewReader(job.Event))
	if err != nil {
		return err
	}
	now, mac := strconv.FormatInt(time.Now().Unix(), 10), hmac.New(sha256.New, m.webhookKey(webhook.ID))
	mac.Write(append([]byte(job.EventID+"."+now+"."), job.Event...))
	request.Header.Set("Content-Type", "application/cloudevents+json")
	request.Header.Set("Webhook-Id", job.EventID)
	request.Header.Set("Webhook-Timestamp", now)
	request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok { // it quotes the URL, and errors are logged
		return failure.Err
	}
	if response.Body.Close(); response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}
