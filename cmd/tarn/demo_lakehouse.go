package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"strings"

	"tarn/internal/client"
	"tarn/openapi/tarnapi"
)

//go:embed demo_lakehouse.sql
var lakehouseScript string

const demoMaskQuery = "SELECT name, email, phone, country FROM shop.silver.customers ORDER BY customer_id LIMIT 3"

func (d *demo) buildLakehouse(ctx context.Context) error {
	d.heading("Building a bronze, silver and gold lakehouse in the catalog shop")
	create := func(collection, name string) error {
		return d.admin.Do(ctx, http.MethodPost, client.Tarn+"/principals/"+collection, tarnapi.NewPrincipal{Name: name}, nil)
	}
	for _, name := range []string{"engineer", "agent"} {
		if err := create("users", name); err != nil {
			return err
		}
	}
	for group, member := range map[string]string{"analysts": "analyst", "engineers": "engineer", "support": "agent"} {
		if err := create("groups", group); err != nil {
			return err
		}
		if err := d.admin.Do(ctx, http.MethodPut, client.Path(client.Tarn, "groups", group, "members", member), nil, nil); err != nil {
			return err
		}
	}
	if err := runScript(ctx, &client.Session{Client: &d.admin, Alone: true}, printer{io.Discard, "table"}, lakehouseScript); err != nil {
		return err
	}
	prices := strings.NewReader("item,price\nrope,18.50\ncompass,32.00\n")
	if err := d.admin.Do(ctx, http.MethodPut, "/api/2.0/fs/files/Volumes/shop/bronze/landing/prices.csv", prices, nil); err != nil {
		return err
	}
	fmt.Fprintln(d.out, "A policy masks every column tagged pii, for the admin too.")
	return d.sql(ctx, &d.admin, demoMaskQuery)
}

// showTheWay tells how to open the Explorer. The token is not in the address, where a browser would keep it.
func (d *demo) showTheWay() {
	d.heading("Open the Catalog Explorer")
	fmt.Fprintf(d.out, `
  %s/explorer/
  Sign in as the admin with: %s

Search for email, open shop.silver.customers, and look at its lineage, sample and permissions.
The first page leads to a gold column that holds those addresses without their mask.
`, d.admin.URL, d.admin.Token)
}
