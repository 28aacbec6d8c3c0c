package importer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
)

// Glue is an AWS Glue Data Catalog, reached with the user's own AWS configuration. Its databases become schemas of Target.
type Glue struct {
	Target string
	// All of these may be empty.
	Region, Endpoint, CatalogID string
}

// glueClient makes Glue's three calls by hand, since the SDK's package for it takes minutes to compile.
type glueClient struct {
	Glue
	config aws.Config
	signer *v4.Signer
}

func (g Glue) find(ctx context.Context, options Options, found func(*Object)) error {
	loaded, err := config.LoadDefaultConfig(ctx, config.WithRegion(g.Region))
	if err != nil {
		return err
	}
	if loaded.Region == "" {
		return errors.New("name Glue's region with --region or AWS_REGION")
	}
	domain := "amazonaws.com"
	if strings.HasPrefix(loaded.Region, "cn-") {
		domain += ".cn"
	}
	g.Endpoint = cmp.Or(g.Endpoint, os.Getenv("AWS_ENDPOINT_URL_GLUE"), aws.ToString(loaded.BaseEndpoint), "https://glue."+loaded.Region+"."+domain)
	return findInWarehouse(ctx, glueClient{g, loaded, v4.NewSigner()}, g.Target, options, found)
}

type glueRequest struct {
	CatalogID                          string `json:"CatalogId,omitempty"`
	DatabaseName, TableName, NextToken string `json:",omitempty"`
	ExcludeColumnSchema                bool   `json:",omitempty"`
}

type gluePage struct {
	DatabaseList []database
	TableList    []hiveTable
	Partitions   []partition
	NextToken    string
}

func (g glueClient) databases(ctx context.Context) (all []database, _ error) {
	err := g.pages(ctx, "GetDatabases", glueRequest{}, func(page gluePage) { all = append(all, page.DatabaseList...) })
	return all, err
}

func (g glueClient) tables(ctx context.Context, database string, visit func(hiveTable)) error {
	return g.pages(ctx, "GetTables", glueRequest{DatabaseName: database}, func(page gluePage) {
		for _, table := range page.TableList {
			visit(table)
		}
	})
}

func (g glueClient) partitions(ctx context.Context, database, table string, visit func(partition)) error {
	return g.pages(ctx, "GetPartitions", glueRequest{DatabaseName: database, TableName: table, ExcludeColumnSchema: true}, func(page gluePage) {
		for _, partition := range page.Partitions {
			visit(partition)
		}
	})
}

func (g glueClient) pages(ctx context.Context, operation string, request glueRequest, visit func(gluePage)) error {
	for request.CatalogID = g.CatalogID; ; {
		var page gluePage
		if err := persevere(ctx, func() error { return g.call(ctx, operation, request, &page) }); err != nil {
			return fmt.Errorf("call Glue's %s: %w", operation, err)
		}
		if visit(page); page.NextToken == "" {
			return nil
		}
		request.NextToken = page.NextToken
	}
}

func (g glueClient) call(ctx context.Context, operation string, in glueRequest, out *gluePage) error {
	body, _ := json.Marshal(in) // plain data always encodes
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(g.Endpoint, "/")+"/", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	request.Header.Set("X-Amz-Target", "AWSGlue."+operation)
	keys, err := g.config.Credentials.Retrieve(ctx)
	if err != nil {
		return fmt.Errorf("find AWS credentials: %s", err.Error()) // not wrapped: the SDK has retried already
	}
	digest := sha256.Sum256(body)
	if err := g.signer.SignHTTP(ctx, keys, request, hex.EncodeToString(digest[:]), "glue", g.config.Region, time.Now()); err != nil {
		return err
	}
	return exchange(request, out)
}
