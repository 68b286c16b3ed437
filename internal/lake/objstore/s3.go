package objstore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/minio/minio-go/v7"
	signing "github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// s3Bucket speaks S3's protocol, as Google Cloud Storage does too.
type s3Bucket struct {
	client     *minio.Core
	name       string
	encryption encrypt.ServerSide
}

func openS3(_, name string, given settings) (bucket, error) {
	setting := func(key string) string { return cmp.Or(given["fs.s3a.bucket."+name+"."+key], given["fs.s3a."+key]) }
	standard, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		return nil, fmt.Errorf("the AWS configuration cannot be read: %w", err)
	}
	if setting("access.key") != "" {
		standard.Credentials = credentials.NewStaticCredentialsProvider(setting("access.key"), setting("secret.key"), setting("session.token"))
	}
	options := &minio.Options{Region: setting("endpoint.region"), Transport: given.transport()}
	endpoint := cmp.Or(setting("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), aws.ToString(standard.BaseEndpoint))
	if standard.Region = cmp.Or(options.Region, standard.Region, "us-east-1"); endpoint != "" {
		options.Region = standard.Region // on AWS itself the client finds the bucket's
	}
	if role := setting("assumed.role.arn"); role != "" {
		standard.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(standard), role))
	}
	if !strings.HasSuffix(setting("aws.credentials.provider"), "AnonymousAWSCredentialsProvider") {
		options.Creds = signing.New(awsChain{standard.Credentials})
	}
	if strings.EqualFold(setting("path.style.access"), "true") {
		options.BucketLookup = minio.BucketLookupPath
	}
	b, err := newS3Bucket(name, cmp.Or(endpoint, "s3.amazonaws.com"), !strings.EqualFold(setting("connection.ssl.enabled"), "false"), options)
	if err != nil {
		return nil, err
	}
	switch algorithm := cmp.Or(setting("encryption.algorithm"), setting("server-side-encryption-algorithm")); algorithm {
	case "":
	case "AES256":
		b.encryption = encrypt.NewSSE()
	case "SSE-KMS":
		b.encryption, err = encrypt.NewSSEKMS(cmp.Or(setting("encryption.key"), setting("server-side-encryption.key")), nil)
	default:
		err = fmt.Errorf("the encryption %s is not supported, only AES256 and SSE-KMS", algorithm)
	}
	return b, err
}

func newS3Bucket(name, endpoint string, secure bool, options *minio.Options) (*s3Bucket, error) {
	if err := s3utils.CheckValidBucketName(name); err != nil {
		return nil, err
	} else if !strings.Contains(endpoint, "://") {
		endpoint = map[bool]string{true: "https://", false: "http://"}[secure] + endpoint
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.User != nil || strings.Trim(address.Path, "/") != "" {
		return nil, errors.New("the endpoint must have the form https://host:port")
	}
	options.Secure, options.MaxRetries = address.Scheme == "https", 1
	client, err := minio.NewCore(address.Host, options)
	return &s3Bucket{client: client, name: name}, err
}

// awsChain takes credentials from wherever AWS's own tools would. That chain caches them.
type awsChain struct{ aws.CredentialsProvider }

func (c awsChain) IsExpired() bool                  { return true }
func (c awsChain) Retrieve() (signing.Value, error) { return c.RetrieveWithCredContext(nil) }

func (c awsChain) RetrieveWithCredContext(*signing.CredContext) (signing.Value, error) {
	found, err := c.CredentialsProvider.Retrieve(context.Background())
	if err != nil {
		return signing.Value{}, final{fmt.Errorf("there are no AWS credentials in the settings, the environment, ~/.aws or the machine's role: %w", err)}
	}
	return signing.Value{AccessKeyID: found.AccessKeyID, SecretAccessKey: found.SecretAccessKey, SessionToken: found.SessionToken, SignerType: signing.SignatureV4}, nil
}

func s3Error(err error) error {
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok {
		if response.StatusCode == http.StatusOK { // joining parts can fail after the status has been sent
			response.StatusCode = http.StatusInternalServerError
		}
		return &refusal{response.StatusCode, response.Code}
	}
	return err
}

func s3Object(info minio.ObjectInfo) Object {
	return Object{info.Key, info.Size, info.LastModified, strings.Trim(info.ETag, `"`)}
}

func (b *s3Bucket) stat(ctx context.Context, key string) (Object, error) {
	info, err := b.client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
	return s3Object(info), s3Error(err)
}

func (b *s3Bucket) get(ctx context.Context, key, tag string, offset, size int64) (io.ReadCloser, error) {
	var options minio.GetObjectOptions
	if size >= 0 {
		options.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+size-1))
	}
	if tag != "" {
		options.Set("If-Match", `"`+tag+`"`)
	}
	body, info, _, err := b.client.GetObject(ctx, b.name, key, options)
	if err == nil && size >= 0 && info.Size >= 0 && info.Size != size {
		return nil, errors.Join(final{errShort}, body.Close())
	}
	return body, s3Error(err)
}

func (b *s3Bucket) list(ctx context.Context, prefix, after, token string, shallow bool) (page Page, next string, _ error) {
	if err := ctx.Err(); err != nil {
		return page, "", err
	}
	if token != "" {
		after = ""
	}
	result, err := b.client.ListObjectsV2(b.name, prefix, after, token, map[bool]string{true: "/"}[shallow], 0)
	for _, info := range result.Contents {
		page.Objects = append(page.Objects, s3Object(info))
	}
	for _, folder := range result.CommonPrefixes {
		page.Folders = append(page.Folders, folder.Prefix)
	}
	if result.IsTruncated {
		next = result.NextContinuationToken
	}
	return page, next, s3Error(err)
}

// checksum lets the store refuse a body that was damaged on its way.
func checksum(contents []byte) string {
	sum := md5.Sum(contents)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (b *s3Bucket) put(ctx context.Context, key string, contents []byte, ifAbsent bool) error {
	options := minio.PutObjectOptions{DisableContentSha256: true, ServerSideEncryption: b.encryption}
	if ifAbsent {
		options.SetMatchETagExcept("*")
	}
	_, err := b.client.PutObject(ctx, b.name, key, bytes.NewReader(contents), int64(len(contents)), checksum(contents), "", options)
	return s3Error(err)
}

func (b *s3Bucket) delete(ctx context.Context, key string) error {
	return s3Error(b.client.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{}))
}

func (b *s3Bucket) beginParts(ctx context.Context, key string) (string, error) {
	id, err := b.client.NewMultipartUpload(ctx, b.name, key, minio.PutObjectOptions{ServerSideEncryption: b.encryption})
	return id, s3Error(err)
}

func (b *s3Bucket) putPart(ctx context.Context, key, id string, number int, contents []byte) (string, error) {
	part, err := b.client.PutObjectPart(ctx, b.name, key, id, number, bytes.NewReader(contents), int64(len(contents)),
		minio.PutObjectPartOptions{Md5Base64: checksum(contents), DisableContentSha256: true})
	return part.ETag, s3Error(err)
}

func (b *s3Bucket) joinParts(ctx context.Context, key, id string, receipts []string) error {
	parts := make([]minio.CompletePart, len(receipts))
	for i, receipt := range receipts {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: receipt}
	}
	_, err := b.client.CompleteMultipartUpload(ctx, b.name, key, id, parts, minio.PutObjectOptions{})
	return s3Error(err)
}

func (b *s3Bucket) dropParts(ctx context.Context, key, id string) error {
	return s3Error(b.client.AbortMultipartUpload(ctx, b.name, key, id))
}
