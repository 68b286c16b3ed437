package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/lake/iceberg/spec"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

const (
	restAttempts     = 6
	restPatience     = time.Minute
	mostResponse     = 1 << 30
	mostRESTCatalogs = 64
)

// rest is a client of Iceberg's REST catalog protocol.
type rest struct {
	name   string
	client *http.Client

	mutex sync.Mutex
	// Once configured, the server has had its say in the options and the address.
	configured bool
	options    map[string]string
	address    string
	stores     objstore.Stores
}

type restKey struct {
	options string
	stores  objstore.Stores
}

// restCatalogs keeps clients, and so their tokens, from one statement to the next.
var restCatalogs struct {
	sync.Mutex
	open map[restKey]*rest
}

func openREST(name string, options map[string]string, stores objstore.Stores) (Catalog, error) {
	address := strings.TrimSuffix(options["uri"], "/")
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.User != nil {
		return nil, sqlerr.IcebergCatalog.New("The catalog `%s` needs an address such as https://host/path, in the setting %s%[1]s.uri.", name, conf.CatalogPrefix)
	}
	if kind := strings.ToLower(options["rest.auth.type"]); kind != "" && kind != "none" && kind != "oauth2" || strings.EqualFold(options["rest.sigv4-enabled"], "true") {
		return nil, sqlerr.Unsupported.New("The catalog `%s` signs in by %s, and only OAuth2 and tokens are supported.", name, cmp.Or(kind, "sigv4"))
	}
	restCatalogs.Lock()
	defer restCatalogs.Unlock()
	key := restKey{fmt.Sprintf("%q %q", name, options), stores}
	if known := restCatalogs.open[key]; known != nil {
		return known, nil
	} else if restCatalogs.open == nil || len(restCatalogs.open) == mostRESTCatalogs {
		restCatalogs.open = map[restKey]*rest{}
	}
	c := &rest{name: name, options: options, address: address + "/v1", stores: stores, client: &http.Client{Transport: objstore.Impatient(restPatience)}}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, c.client)
	if credential := options["credential"]; credential != "" {
		id, secret, both := strings.Cut(credential, ":")
		if !both {
			id, secret = "", credential
		}
		c.client = (&clientcredentials.Config{
			ClientID: id, ClientSecret: secret, Scopes: []string{cmp.Or(options["scope"], "catalog")}, AuthStyle: oauth2.AuthStyleInParams,
			TokenURL: cmp.Or(options["oauth2-server-uri"], address+"/v1/oauth/tokens"),
		}).Client(ctx)
	} else if token := options["token"]; token != "" {
		c.client = oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
	}
	// A redirect would take the token along to wherever it led.
	c.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	restCatalogs.open[key] = c
	return c, nil
}

// answer is a response other than success.
type answer struct {
	status  int
	message string
}

func (a *answer) Error() string { return fmt.Sprintf("it answered %d %s", a.status, a.message) }

// statusOf is 0 if no answer came.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*answer](err); ok {
		return refused.status
	}
	return 0
}

func mayRecur(err error) bool {
	return statusOf(err) == 0 || statusOf(err) >= 500 || statusOf(err) == http.StatusTooManyRequests || statusOf(err) == http.StatusRequestTimeout
}

func (c *rest) send(ctx context.Context, method, address string, body, result any) error {
	var encoded []byte
	if body != nil {
		var err error
		if encoded, err = json.Marshal(body); err != nil {
			return &answer{http.StatusBadRequest, err.Error()}
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
	for option, value := range c.options {
		if header, ok := strings.CutPrefix(option, "header."); ok {
			request.Header.Set(header, value)
		}
	}
	response, err := c.client.Do(request)
	if denied, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return &answer{denied.Response.StatusCode, "when asked for a token: " + denied.ErrorCode}
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // it was only read
	contents, err := io.ReadAll(io.LimitReader(response.Body, mostResponse))
	if response.StatusCode/100 != 2 {
		var failure struct {
			Error struct {
				Message string `json:"message"`
			} `json:"error"`
		}
		_ = json.Unmarshal(contents, &failure) // a proxy's page says nothing more than its status
		return &answer{response.StatusCode, cmp.Or(failure.Error.Message, http.StatusText(response.StatusCode))}
	} else if err != nil || result == nil {
		return err
	}
	return json.Unmarshal(contents, result)
}

// repeat is send for a request that does no harm if it arrives twice.
func (c *rest) repeat(ctx context.Context, method, address string, body, result any) error {
	for attempt := 0; ; attempt++ {
		err := c.send(ctx, method, address, body, result)
		if err == nil || !mayRecur(err) || attempt+1 == restAttempts {
			return err
		} else if err := objstore.Backoff(ctx, attempt); err != nil {
			return err
		}
	}
}

func (c *rest) configure(ctx context.Context) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.configured {
		return nil
	}
	var given struct {
		Defaults  map[string]string `json:"defaults"`
		Overrides map[string]string `json:"overrides"`
	}
	query := url.Values{}
	if warehouse := c.options["warehouse"]; warehouse != "" {
		query.Set("warehouse", warehouse)
	}
	if err := c.repeat(ctx, http.MethodGet, c.address+"/config?"+query.Encode(), nil, &given); err != nil {
		return sqlerr.IcebergCatalog.New("Cannot reach the catalog `%s`: %v.", c.name, err) // its status is not that of the request it came before
	}
	options := map[string]string{}
	for _, layer := range []map[string]string{given.Defaults, c.options, given.Overrides} {
		maps.Copy(options, layer)
	}
	c.address = strings.TrimSuffix(strings.TrimSuffix(options["uri"], "/")+"/v1/"+strings.Trim(options["prefix"], "/"), "/")
	c.configured, c.options, c.stores = true, options, withFileIO(c.stores, options)
	return nil
}

func (c *rest) call(ctx context.Context, method, resource string, body, result any) error {
	if err := c.configure(ctx); err != nil {
		return err
	}
	send := c.send
	if method == http.MethodGet {
		send = c.repeat
	}
	if err := send(ctx, method, c.address+resource, body, result); err != nil {
		return sqlerr.IcebergCatalog.New("The catalog `%s` failed to %s %s: %w.", c.name, method, resource, err)
	}
	return nil
}

const namespaceSeparator = "\x1f"

func namespacePath(name []string) string {
	return "/namespaces/" + url.PathEscape(strings.Join(name, namespaceSeparator))
}

type identifier struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

func identify(name []string) identifier { return identifier{name[:len(name)-1], name[len(name)-1]} }

// names follows every page of a listing of tables or namespaces.
func (c *rest) names(ctx context.Context, resource string, query url.Values) (names []string, _ error) {
	for {
		var page struct {
			Next        string       `json:"next-page-token"`
			Identifiers []identifier `json:"identifiers"`
			Namespaces  [][]string   `json:"namespaces"`
		}
		if err := c.call(ctx, http.MethodGet, resource+"?"+query.Encode(), nil, &page); err != nil {
			return nil, err
		}
		for _, table := range page.Identifiers {
			names = append(names, table.Name)
		}
		for _, namespace := range page.Namespaces {
			names = append(names, namespace[max(len(namespace)-1, 0):]...)
		}
		if page.Next == "" || page.Next == query.Get("pageToken") {
			slices.Sort(names)
			return names, nil
		}
		query.Set("pageToken", page.Next)
	}
}

func (c *rest) Tables(ctx context.Context, namespace []string) ([]string, error) {
	return c.names(ctx, namespacePath(namespace)+"/tables", url.Values{})
}

func (c *rest) Namespaces(ctx context.Context, parent []string) ([]string, error) {
	query := url.Values{}
	if len(parent) > 0 {
		query.Set("parent", strings.Join(parent, namespaceSeparator))
	}
	return c.names(ctx, "/namespaces", query)
}

func (c *rest) HasNamespace(ctx context.Context, name []string) (bool, error) {
	err := c.call(ctx, http.MethodGet, namespacePath(name), nil, nil)
	if statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}

type object = map[string]any

func (c *rest) CreateNamespace(ctx context.Context, name []string, properties map[string]string) error {
	return c.call(ctx, http.MethodPost, "/namespaces", object{"namespace": name, "properties": properties}, nil)
}

func (c *rest) DropNamespace(ctx context.Context, name []string) error {
	return c.call(ctx, http.MethodDelete, namespacePath(name), nil, nil)
}

func (c *rest) Rename(ctx context.Context, from, to []string) error {
	return c.call(ctx, http.MethodPost, "/tables/rename", object{"source": identify(from), "destination": identify(to)}, nil)
}

func (c *rest) Table(name []string) (Home, error) { return restTable{c, identify(name)}, nil }

type restTable struct {
	*rest
	identifier
}

func (t restTable) resource() string {
	return namespacePath(t.Namespace) + "/tables/" + url.PathEscape(t.Name)
}

func (t restTable) fetch(ctx context.Context, method, resource string, body any) (*Version, error) {
	var loaded struct {
		Location    string            `json:"metadata-location"`
		Metadata    jsontext.Value    `json:"metadata"`
		Config      map[string]string `json:"config"`
		Credentials []struct {
			Prefix string            `json:"prefix"`
			Config map[string]string `json:"config"`
		} `json:"storage-credentials"`
	}
	if err := t.call(ctx, method, resource, body, &loaded); err != nil {
		return nil, err
	}
	metadata, err := spec.Parse(loaded.Metadata)
	if err != nil {
		return nil, invalid("the metadata from the catalog `"+t.name+"`", err)
	}
	version := &Version{Metadata: metadata, Stores: withFileIO(t.stores, loaded.Config), file: loaded.Location}
	for _, vended := range loaded.Credentials {
		if strings.HasPrefix(metadata.Location+"/", vended.Prefix) {
			version.Stores = withFileIO(version.Stores, vended.Config)
		}
	}
	return version, nil
}

func (t restTable) Load(ctx context.Context) (*Version, error) {
	if len(t.Namespace) == 0 {
		return nil, nil
	}
	version, err := t.fetch(ctx, http.MethodGet, t.resource(), nil)
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	return version, err
}

func (t restTable) Stage(ctx context.Context, draft *spec.Metadata) (*Version, error) {
	properties := maps.Clone(draft.Properties)
	properties[formatVersionKey] = strconv.Itoa(draft.FormatVersion)
	request := object{
		"name": t.Name, "stage-create": true, "properties": properties,
		"schema": draft.Schema(draft.SchemaID), "partition-spec": draft.Spec(draft.SpecID), "write-order": draft.Order(draft.OrderID),
	}
	if draft.Location != "" {
		request["location"] = draft.Location
	}
	return t.fetch(ctx, http.MethodPost, namespacePath(t.Namespace)+"/tables", request)
}

func (t restTable) Commit(ctx context.Context, base *Version, next *spec.Metadata) error {
	var before *spec.Metadata
	if base != nil {
		before = base.Metadata
	}
	requirements, updates := difference(before, next)
	switch err := t.call(ctx, http.MethodPost, t.resource(), object{"identifier": t.identifier, "requirements": requirements, "updates": updates}, nil); {
	case statusOf(err) == http.StatusConflict:
		return errTaken
	case err != nil && mayRecur(err):
		return fmt.Errorf("%v; %w", err, errInDoubt) //nolint:errorlint // the doubt must not be reported as the catalog's answer alone
	default:
		return err
	}
}

func (t restTable) Drop(ctx context.Context, purge bool) error {
	return t.call(ctx, http.MethodDelete, t.resource()+"?purgeRequested="+strconv.FormatBool(purge), nil, nil)
}
