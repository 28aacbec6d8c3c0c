package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tarn/internal/client"
	"tarn/metastore"
	"tarn/openapi/auditapi"
)

// auditOptions are the server's.
type auditOptions struct {
	metastore.AuditConfig
	delivery string
}

func (o *auditOptions) bind(flags *pflag.FlagSet) {
	flags.DurationVar(&o.Interval, "audit-interval", time.Minute, "how often the audit log gets a signed checkpoint, and is delivered")
	flags.DurationVar(&o.Retention, "audit-retention", 30*24*time.Hour, "how long audit records stay in Postgres before they move to Parquet")
	flags.StringVar(&o.delivery, "audit-delivery", "", "folder or URL that gets the audit log as JSON files")
}

func (o *auditOptions) configure(config *metastore.Config) (err error) {
	if o.Interval < time.Second || o.Retention < time.Hour {
		return errors.New("--audit-interval must be at least 1s, and --audit-retention at least 1h")
	}
	if config.Audit = o.AuditConfig; o.delivery != "" {
		config.Audit.Delivery, err = parseFolder(o.delivery)
	}
	return err
}

func auditCommand() *cobra.Command {
	return group("audit", "Check the audit log; query it as system.access.audit",
		clientCommand("verify", "Check every record against its chain and the signed checkpoints", cobra.NoArgs, verifyAudit),
		clientCommand("checkpoint", "Sign and deliver a checkpoint now, and show the key that checks it", cobra.NoArgs, checkpointAudit))
}

func verifyAudit(ctx context.Context, c console, _ []string) error {
	var found auditapi.AuditVerification
	if err := c.Do(ctx, http.MethodGet, client.Tarn+"/audit/verification", nil, &found); err != nil {
		return err
	}
	err := c.show(found, []string{"intact", "records", "streams", "checkpoints"},
		[]string{strconv.FormatBool(found.Intact), fmt.Sprint(found.Records), fmt.Sprint(found.Streams), fmt.Sprint(found.Checkpoints)})
	if err == nil && !found.Intact {
		return fmt.Errorf("the audit log was altered: %s", strings.Join(found.Problems, "; "))
	}
	return err
}

func checkpointAudit(ctx context.Context, c console, _ []string) error {
	var made auditapi.AuditCheckpoint
	if err := c.Do(ctx, http.MethodPost, client.Tarn+"/audit/checkpoints", nil, &made); err != nil {
		return err
	}
	return c.show(made, []string{"checkpoint", "public_key"}, []string{fmt.Sprint(made.Number), made.PublicKey})
}
