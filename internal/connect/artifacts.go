package connect

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	pb "github.com/carbidesql/carbide/internal/connect/sparkpb"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// maxArtifactBytes bounds an artifact, which is held in memory until it is whole, and what an archive unpacks to.
const maxArtifactBytes = 2 << 30

// artifact is one upload, in chunks.
type artifact struct {
	name    string
	data    []byte
	missing int64 // chunks
	damaged bool
}

func (a *artifact) add(chunk *pb.AddArtifactsRequest_ArtifactChunk) error {
	if len(a.data)+len(chunk.GetData()) > maxArtifactBytes {
		return sqlerr.Unsupported.New("The artifact %s is larger than %d GiB.", a.name, maxArtifactBytes>>30)
	}
	a.data, a.missing = append(a.data, chunk.GetData()...), a.missing-1
	a.damaged = a.damaged || int64(crc32.ChecksumIEEE(chunk.GetData())) != chunk.GetCrc()
	return nil
}

// AddArtifacts takes the parts of large local DataFrames, and files for Python functions.
func (s *server) AddArtifacts(stream pb.SparkConnectService_AddArtifactsServer) error {
	response := &pb.AddArtifactsResponse{}
	var c *client
	var open *artifact
	add := func(chunk *pb.AddArtifactsRequest_ArtifactChunk) error {
		if open == nil {
			return sqlerr.InvalidPlan.New("A chunk belongs to no artifact.")
		}
		if err := open.add(chunk); err != nil || open.missing > 0 {
			return err
		}
		whole := open
		open, response.Artifacts = nil, append(response.Artifacts, &pb.AddArtifactsResponse_ArtifactSummary{Name: whole.name, IsCrcSuccessful: !whole.damaged})
		if whole.damaged {
			return nil
		}
		return c.store(whole.name, whole.data)
	}
	for {
		r, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF) && open != nil:
			return sqlerr.InvalidPlan.New("The artifact %s lacks %d chunks.", open.name, open.missing)
		case errors.Is(err, io.EOF):
			return stream.SendAndClose(response)
		case err != nil:
			return err
		}
		if c, err = s.client(r); err != nil {
			return err
		}
		response.SessionId, response.ServerSideSessionId = c.id, c.serverSideID
		for _, single := range r.GetBatch().GetArtifacts() {
			open = &artifact{name: single.GetName(), missing: 1}
			err = cmp.Or(err, add(single.GetData()))
		}
		if begin := r.GetBeginChunk(); begin != nil {
			open = &artifact{name: begin.GetName(), missing: begin.GetNumChunks()}
			err = add(begin.GetInitialChunk())
		} else if r.GetChunk() != nil {
			err = add(r.GetChunk())
		}
		if err != nil {
			return err
		}
	}
}

func (c *client) store(path string, data []byte) error {
	kind, name, _ := strings.Cut(path, "/")
	if kind == "cache" {
		return c.state.AddUpload(name, data)
	}
	name, alias, _ := strings.Cut(name, "#")
	switch alias = cmp.Or(alias, name); {
	case kind == "jars" || kind == "classes":
		return sqlerr.Unsupported.New("%s is for the JVM, and JVM functions are not supported.", path)
	case kind != "pyfiles" && kind != "files" && kind != "archives":
		return sqlerr.Unsupported.New("Artifacts of the kind %q are not supported.", kind)
	case !filepath.IsLocal(alias) || filepath.Base(alias) != alias:
		return sqlerr.InvalidPlan.New("The name of an artifact must be that of a file, without a folder; %q is not.", alias)
	}
	if err := os.MkdirAll(c.state.Folder, 0o700); err != nil {
		return err
	}
	if kind == "archives" {
		return unzip(name, data, filepath.Join(c.state.Folder, alias))
	}
	return os.WriteFile(filepath.Join(c.state.Folder, alias), data, 0o600)
}

func unzip(name string, data []byte, folder string) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return sqlerr.Unsupported.New("The archive %s cannot be unpacked; only zip files are supported: %w.", name, err)
	}
	var size uint64
	for _, file := range archive.File {
		if size += min(file.UncompressedSize64, maxArtifactBytes+1); size > maxArtifactBytes || !file.Mode().IsRegular() && !file.Mode().IsDir() {
			return sqlerr.Unsupported.New("The archive %s may hold only files and folders, and at most %d GiB.", name, maxArtifactBytes>>30)
		}
	}
	return errors.Join(os.RemoveAll(folder), os.CopyFS(folder, archive))
}

// ArtifactStatus says which parts of a local DataFrame need not be sent again.
func (s *server) ArtifactStatus(_ context.Context, r *pb.ArtifactStatusesRequest) (*pb.ArtifactStatusesResponse, error) {
	c, err := s.client(r)
	if err != nil {
		return nil, err
	}
	response := &pb.ArtifactStatusesResponse{SessionId: c.id, ServerSideSessionId: c.serverSideID, Statuses: map[string]*pb.ArtifactStatusesResponse_ArtifactStatus{}}
	for _, name := range r.GetNames() {
		hash, cached := strings.CutPrefix(name, "cache/")
		response.Statuses[name] = &pb.ArtifactStatusesResponse_ArtifactStatus{Exists: cached && c.state.Upload(hash) != nil}
	}
	return response, nil
}
