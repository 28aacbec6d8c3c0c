package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"tarn/dialect/syntax"
	"tarn/internal/client"
	"tarn/openapi/unityapi"
)

const warehousePath = "/sql/1.0/warehouses/tarn"

// driverSettings is what the files for SQL drivers are filled in with.
type driverSettings struct {
	Catalog, Schema, Token string
	// Host is as Databricks' drivers take it. They reach any but HTTPS on port 443 only by URI, which is empty for that.
	Host, Path, URI string
	Secure          bool
	// CA is the file of a private certificate authority, if there is one.
	CA string
	// Flight is the address of Flight SQL.
	Flight string
	// missing is set if the caller does not see Catalog.
	missing bool
}

func driverCommands() []*cobra.Command {
	var flight string
	jdbc := driverCommand("jdbc", "Print a URL for Apache Arrow's Flight SQL JDBC driver", cobra.NoArgs, "jdbc.url",
		func(ctx context.Context, c console, settings *driverSettings) (err error) {
			if settings.Flight = flight; flight == "" {
				settings.Flight, err = findFlight(ctx, c)
			}
			return err
		})
	jdbc.Flags().StringVar(&flight, "flight", "", "HOST:PORT of Flight SQL, if a proxy changes it (default: the server's host, and the port that it reports)")
	dbt := driverCommand("dbt [CATALOG[.SCHEMA]]", "Print a profiles.yml for dbt-databricks, with the profile \"tarn\"", cobra.MaximumNArgs(1), "profiles.yml",
		func(_ context.Context, _ console, settings *driverSettings) error {
			if settings.missing {
				return errors.New("say where dbt builds its models: tarn connect dbt CATALOG.SCHEMA")
			}
			return nil
		})
	dbt.Example = "  (umask 077; tarn connect dbt shop.analytics > profiles.yml)\n  dbt build --profile tarn"
	return []*cobra.Command{
		dbt, jdbc,
		driverCommand("python [CATALOG[.SCHEMA]]", "Print Python that opens a connection with databricks-sql-connector", cobra.MaximumNArgs(1), "connector.py.tmpl", nil),
		driverCommand("sqlalchemy [CATALOG[.SCHEMA]]", "Print Python that makes an engine with databricks-sqlalchemy", cobra.MaximumNArgs(1), "sqlalchemy.py.tmpl", nil),
	}
}

// driverCommand prints a file from the folder connect. Complete, if given, adds to its settings.
func driverCommand(use, short string, args cobra.PositionalArgs, file string, complete func(context.Context, console, *driverSettings) error) *cobra.Command {
	var ca string
	cmd := clientCommand(use, short, args, func(ctx context.Context, c console, namespace []string) error {
		settings, err := newDriverSettings(c, cmp.Or(ca, os.Getenv("SSL_CERT_FILE")))
		if err == nil && len(namespace) > 0 {
			err = settings.start(ctx, c, namespace[0])
		} else if err == nil {
			err = settings.guessCatalog(ctx, c)
		}
		if err == nil && complete != nil {
			err = complete(ctx, c, &settings)
		}
		if err != nil {
			return err
		}
		return fillIn(c, file, settings)
	})
	cmd.Flags().StringVar(&ca, "ca", "", "PEM file of the private authority that signed the server's certificate (default: $SSL_CERT_FILE)")
	return cmd
}

func newDriverSettings(c console, ca string) (driverSettings, error) {
	server, err := url.Parse(c.URL)
	if err != nil {
		return driverSettings{}, err
	}
	settings := driverSettings{
		Catalog: "main", Schema: "default", Token: c.Token, Secure: server.Scheme == "https",
		Host: server.Host, Path: warehousePath, URI: server.JoinPath(warehousePath).String(),
	}
	switch {
	case !settings.Secure:
		settings.Host = "http://" + server.Host
		return settings, nil
	case settings.URI == "https://"+server.Hostname()+warehousePath:
		settings.URI = ""
	}
	if ca != "" {
		settings.CA, err = filepath.Abs(ca)
	}
	return settings, err
}

// start sets where sessions start. The schema need not exist, since dbt creates it.
func (s *driverSettings) start(ctx context.Context, c console, namespace string) error {
	parts, err := syntax.ParseName(namespace)
	if err != nil || len(parts) > 2 {
		return errors.New("name a catalog, or a schema as CATALOG.SCHEMA; put a name with special characters in backticks")
	}
	var found unityapi.CatalogInfo
	err = c.Do(ctx, http.MethodGet, client.Path(client.Unity+"/catalogs", parts[0]), nil, &found)
	if s.Catalog = found.Name; len(parts) == 2 {
		s.Schema = parts[1]
	}
	return err
}

// guessCatalog takes main if the caller sees it, and else their only catalog, if they have just one.
func (s *driverSettings) guessCatalog(ctx context.Context, c console) error {
	var listing struct{ Catalogs []unityapi.CatalogInfo }
	err := c.Do(ctx, http.MethodGet, client.Unity+"/catalogs", nil, &listing)
	seen := slices.DeleteFunc(listing.Catalogs, func(found unityapi.CatalogInfo) bool { return found.Name == "system" })
	if len(seen) == 1 {
		s.Catalog = seen[0].Name
	}
	s.missing = !slices.ContainsFunc(seen, func(found unityapi.CatalogInfo) bool { return found.Name == s.Catalog })
	return err
}

func findFlight(ctx context.Context, c console) (string, error) {
	response, err := c.Send(ctx, http.MethodGet, "/readyz", nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	port := response.Header.Get(flightPortHeader)
	if port == "" {
		return "", errors.New("the server does not serve Flight SQL: start it with --flight-listen HOST:PORT")
	}
	return net.JoinHostPort(response.Request.URL.Hostname(), port), nil
}
