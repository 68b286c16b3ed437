package objstore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"uuid"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// azureBucket is a container, reached by the blob interface that every kind of account has.
type azureBucket struct{ client *container.Client }

func openAzure(_, authority string, given settings) (_ bucket, err error) {
	name, host, ok := strings.Cut(authority, "@")
	if !ok {
		return nil, errors.New("a path in Azure has the form abfss://container@account.dfs.core.windows.net/path")
	}
	account, _, _ := strings.Cut(strings.ToLower(host), ".")
	setting := func(key string) string {
		key = "fs.azure." + key
		return cmp.Or(given[key+"."+strings.ToLower(host)], given[key+"."+account], given[key])
	}
	address := cmp.Or(strings.TrimSuffix(setting("endpoint"), "/"), "https://"+strings.Replace(host, ".dfs.", ".blob.", 1)) + "/" + name
	options := &container.ClientOptions{}
	options.Retry.MaxRetries, options.Telemetry.Disabled, options.Transport = -1, true, &http.Client{Transport: given.transport()}
	var b azureBucket
	switch key, signature := setting("account.key"), setting("sas.fixed.token"); {
	case key != "":
		shared, failure := container.NewSharedKeyCredential(account, key)
		if failure != nil {
			return nil, errors.New("the setting fs.azure.account.key is not in Base64")
		}
		b.client, err = container.NewClientWithSharedKeyCredential(address, shared, options)
	case signature != "":
		b.client, err = container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(signature, "?"), options)
	case setting("endpoint") == "" && !isAzure(host):
		return nil, fmt.Errorf("%s is not one of Azure's hosts, so it is given no identity's token", host)
	default:
		identity, failure := azureIdentity(setting)
		if failure != nil {
			return nil, fmt.Errorf("there are no Azure credentials: %w", failure)
		}
		b.client, err = container.NewClient(address, identity, options)
	}
	return b, err
}

// isAzure keeps a path, which may come from a table's metadata, from sending a token elsewhere.
func isAzure(host string) bool {
	for _, cloud := range []string{".core.windows.net", ".core.usgovcloudapi.net", ".core.chinacloudapi.cn", ".fabric.microsoft.com"} {
		if strings.HasSuffix(strings.ToLower(host), cloud) && !strings.ContainsAny(host, `?#\@`) {
			return true
		}
	}
	return false
}

func azureIdentity(setting func(string) string) (azcore.TokenCredential, error) {
	secret := setting("account.oauth2.client.secret")
	if secret == "" {
		return azidentity.NewDefaultAzureCredential(nil)
	}
	// The endpoint is https://login.microsoftonline.com/TENANT/oauth2/token.
	before, _, _ := strings.Cut(setting("account.oauth2.client.endpoint"), "/oauth2")
	return azidentity.NewClientSecretCredential(before[strings.LastIndexByte(before, '/')+1:], setting("account.oauth2.client.id"), secret, nil)
}

func azureError(err error) error {
	response, ok := errors.AsType[*azcore.ResponseError](err)
	switch _, lasting := errors.AsType[interface {
		error
		NonRetriable()
	}](err); {
	case !ok && lasting:
		return final{err}
	case !ok:
		return err
	case response.ErrorCode == "BlobAlreadyExists":
		return &refusal{http.StatusPreconditionFailed, response.ErrorCode}
	}
	return &refusal{response.StatusCode, response.ErrorCode}
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// isFolder tells the blobs that stand for folders in an account with a hierarchical namespace.
func isFolder(metadata map[string]*string) bool {
	return metadata["hdi_isfolder"] != nil || metadata["Hdi_isfolder"] != nil
}

func (b azureBucket) stat(ctx context.Context, key string) (Object, error) {
	found, err := b.client.NewBlobClient(key).GetProperties(ctx, nil)
	if isFolder(found.Metadata) {
		return Object{}, &refusal{status: http.StatusNotFound}
	}
	return Object{key, valueOf(found.ContentLength), valueOf(found.LastModified), strings.Trim(string(valueOf(found.ETag)), `"`)}, azureError(err)
}

func (b azureBucket) get(ctx context.Context, key, tag string, offset, size int64) (io.ReadCloser, error) {
	options := &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: max(size, 0)}}
	if tag != "" {
		options.AccessConditions = &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(`"` + tag + `"`))}}
	}
	response, err := b.client.NewBlobClient(key).DownloadStream(ctx, options)
	return response.Body, azureError(err)
}

func (b azureBucket) list(ctx context.Context, prefix, _, token string, shallow bool) (page Page, next string, _ error) {
	var marker *string
	if token != "" {
		marker = &token
	}
	include := container.ListBlobsInclude{Metadata: true}
	var items []*container.BlobItem
	if shallow {
		result, err := b.client.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{Prefix: &prefix, Marker: marker, Include: include}).NextPage(ctx)
		if err != nil {
			return page, "", azureError(err)
		}
		for _, folder := range valueOf(result.Segment).BlobPrefixes {
			page.Folders = append(page.Folders, valueOf(folder.Name))
		}
		items, next = valueOf(result.Segment).BlobItems, valueOf(result.NextMarker)
	} else {
		result, err := b.client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix, Marker: marker, Include: include}).NextPage(ctx)
		if err != nil {
			return page, "", azureError(err)
		}
		items, next = valueOf(result.Segment).BlobItems, valueOf(result.NextMarker)
	}
	for _, item := range items {
		if of := valueOf(item.Properties); !isFolder(item.Metadata) {
			page.Objects = append(page.Objects, Object{valueOf(item.Name), valueOf(of.ContentLength), valueOf(of.LastModified), strings.Trim(string(valueOf(of.ETag)), `"`)})
		}
	}
	return page, next, nil
}

func (b azureBucket) put(ctx context.Context, key string, contents []byte, ifAbsent bool) error {
	options := &blockblob.UploadOptions{}
	if ifAbsent {
		options.AccessConditions = &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}}
	}
	_, err := b.client.NewBlockBlobClient(key).Upload(ctx, streaming.NopCloser(bytes.NewReader(contents)), options)
	return azureError(err)
}

func (b azureBucket) delete(ctx context.Context, key string) error {
	_, err := b.client.NewBlobClient(key).Delete(ctx, nil)
	return azureError(err)
}

func (azureBucket) beginParts(context.Context, string) (string, error) {
	return uuid.New().String(), nil
}

func (b azureBucket) putPart(ctx context.Context, key, id string, number int, contents []byte) (string, error) {
	block := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s-%05d", id, number))
	_, err := b.client.NewBlockBlobClient(key).StageBlock(ctx, block, streaming.NopCloser(bytes.NewReader(contents)), nil)
	return block, azureError(err)
}

func (b azureBucket) joinParts(ctx context.Context, key, _ string, blocks []string) error {
	_, err := b.client.NewBlockBlobClient(key).CommitBlockList(ctx, blocks, nil)
	return azureError(err)
}

// dropParts has nothing to do: Azure forgets blocks that nobody commits.
func (azureBucket) dropParts(context.Context, string, string) error { return nil }
