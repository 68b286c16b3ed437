package iceberg

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Version is a table's metadata, and how to reach the files that it names.
type Version struct {
	*spec.Metadata
	Stores objstore.Stores
	// file holds the metadata, and number counts it among those of a folder.
	file   string
	number int
}

// Home is where a table's current version is recorded. There may be no table yet.
type Home interface {
	// Load returns nil if there is no table.
	Load(context.Context) (*Version, error)
	// Stage gives a new table its place, and perhaps other ids. Nothing shows before Commit.
	Stage(context.Context, *spec.Metadata) (*Version, error)
	// Commit replaces base, which is nil for a new table. It returns errTaken if that is
	// no longer current, and wraps errInDoubt if it cannot tell what has happened.
	Commit(ctx context.Context, base *Version, next *spec.Metadata) error
	Drop(ctx context.Context, purge bool) error
}

var (
	errTaken   = errors.New("another commit came first")
	errInDoubt = errors.New("the commit may or may not have happened")
)

// Catalog holds tables in namespaces.
type Catalog interface {
	Table(name []string) (Home, error)
	Tables(ctx context.Context, namespace []string) ([]string, error)
	Rename(ctx context.Context, from, to []string) error
	Namespaces(ctx context.Context, parent []string) ([]string, error)
	HasNamespace(ctx context.Context, name []string) (bool, error)
	CreateNamespace(ctx context.Context, name []string, properties map[string]string) error
	DropNamespace(ctx context.Context, name []string) error
}

// CatalogNames returns those that the settings describe.
func CatalogNames(settings *conf.Settings) (names []string) {
	for key := range settings.Outside {
		if name, ok := strings.CutPrefix(key, conf.CatalogPrefix); ok && !strings.Contains(name, ".") && name != "spark_catalog" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// OpenCatalog returns the one that the settings spark.sql.catalog.NAME describe. It touches nothing yet.
func OpenCatalog(name string, settings *conf.Settings) (Catalog, error) {
	key, options, hadoop := conf.CatalogPrefix+name, map[string]string{}, map[string]string{}
	for given, value := range settings.Outside {
		if option, ok := strings.CutPrefix(given, key+"."); ok {
			options[option], hadoop[strings.TrimPrefix(option, "hadoop.")] = value, value
		}
	}
	stores := withFileIO(objstore.Stores{}.With(settings.Outside).With(hadoop), options)
	switch kind := strings.ToLower(cmp.Or(options["type"], options["catalog-impl"], "hive")); {
	case settings.Outside[key] != "org.apache.iceberg.spark.SparkCatalog":
		return nil, sqlerr.Unsupported.New("The catalog `%s` is a %s. Only org.apache.iceberg.spark.SparkCatalog is supported.", name, settings.Outside[key])
	case kind == "rest" || strings.HasSuffix(kind, ".restcatalog"):
		return openREST(name, options, stores)
	case kind != "hadoop" && !strings.HasSuffix(kind, ".hadoopcatalog"):
		return nil, sqlerr.Unsupported.New("The catalog `%s` is of the type %s. Set %s.type to rest or hadoop.", name, kind, key)
	case options["warehouse"] == "":
		return nil, sqlerr.IcebergCatalog.New("The catalog `%s` needs a folder, in the setting %s.warehouse.", name, key)
	}
	root, err := objstore.Resolve(options["warehouse"])
	return warehouse{stores, root}, err
}

// fileIOSettings are Hadoop's names for Iceberg's own settings. Those that end in a dot are followed by an account.
var fileIOSettings = map[string]string{
	"s3.endpoint": "fs.s3a.endpoint", "s3.access-key-id": "fs.s3a.access.key", "s3.secret-access-key": "fs.s3a.secret.key",
	"s3.session-token": "fs.s3a.session.token", "s3.path-style-access": "fs.s3a.path.style.access",
	"client.region": "fs.s3a.endpoint.region", "s3.region": "fs.s3a.endpoint.region", "s3.sse.key": "fs.s3a.encryption.key",
	"gcs.oauth2.token": "fs.gs.auth.access.token", "gcs.service.host": "fs.gs.storage.root.url",
	"adls.auth.shared-key.account.key": "fs.azure.account.key", "adls.sas-token.": "fs.azure.sas.fixed.token.",
}

func withFileIO(stores objstore.Stores, options map[string]string) objstore.Stores {
	translated := map[string]string{}
	for option, value := range options {
		for own, hadoop := range fileIOSettings {
			if rest, ok := strings.CutPrefix(option, own); ok && (rest == "" || strings.HasSuffix(own, ".")) {
				translated[hadoop+rest] = value
			}
		}
	}
	if kind := strings.ToLower(options["s3.sse.type"]); kind != "" && kind != "none" {
		translated["fs.s3a.encryption.algorithm"] = cmp.Or(map[string]string{"s3": "AES256", "kms": "SSE-KMS"}[kind], kind)
	}
	return stores.With(translated)
}
