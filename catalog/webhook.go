package catalog

import "iter"

// Webhook is an address that is told of the catalog's changes.
type Webhook struct {
	ID ID `json:"id"`
	// Name is folded.
	Name string `json:"name"`
	URL  string `json:"url"`
	// Actions are those that it is told of. None stands for all.
	Actions []string `json:"actions,omitempty"`
	Created Stamp    `json:"created"`
}

// RecordID implements [Record].
func (w *Webhook) RecordID() ID { return w.ID }

func (w *Webhook) recordType() string { return "webhook" }

func (w *Webhook) keys() []string { return []string{key("webhook", w.Name)} }

// Webhook returns the webhook with the given name, or nil.
func (s *Snapshot) Webhook(name string) *Webhook {
	return byKey[*Webhook](s, key("webhook", Fold(name)))
}

// Webhooks yields all of them, by name.
func (s *Snapshot) Webhooks() iter.Seq[*Webhook] { return under[*Webhook](s, "", "webhook") }
