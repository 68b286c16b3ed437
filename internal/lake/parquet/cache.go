package parquet

import (
	"container/list"
	"context"
	"sync"
	"unsafe"

	"github.com/carbidesql/carbide/internal/eval"
	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/lake/parquet/footer"
)

// cacheBytes bounds the Go heap that cached footers take.
const cacheBytes = 64 << 20

// metadata is a file's footer, and what has been worked out from it.
type metadata struct {
	*footer.Footer
	key fileKey

	mutex     sync.Mutex
	summaries map[summaryKey]*summary
	bounds    map[learntKey]eval.Bounds
}

// fileKey tells a file from one that has replaced it.
type fileKey struct {
	path, tag      string
	size, modified int64
	stores         objstore.Stores
}

func (m *metadata) weight() int {
	const perLeaf = 600 // its nodes and summary
	return m.Size + len(m.Leaves)*(perLeaf+len(m.Groups)*int(unsafe.Sizeof(footer.Chunk{})))
}

// footerCache drops the footers that have gone unused the longest.
type footerCache struct {
	mutex  sync.Mutex
	byKey  map[fileKey]*list.Element
	byAge  list.List
	weight int
	limit  int
}

var footers = footerCache{byKey: map[fileKey]*list.Element{}, limit: cacheBytes}

func (c *footerCache) get(key fileKey) *metadata {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	element := c.byKey[key]
	if element == nil {
		return nil
	}
	c.byAge.MoveToFront(element)
	return element.Value.(*metadata)
}

func (c *footerCache) put(meta *metadata) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byKey[meta.key] != nil || meta.weight() > c.limit {
		return
	}
	c.byKey[meta.key] = c.byAge.PushFront(meta)
	for c.weight += meta.weight(); c.weight > c.limit; {
		oldest := c.byAge.Remove(c.byAge.Back()).(*metadata)
		delete(c.byKey, oldest.key)
		c.weight -= oldest.weight()
	}
}

// withFile runs use on the open file.
func withFile(ctx context.Context, file *files.File, use func(files.Handle) error) error {
	handle, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }() // nothing was written, so nothing can be lost
	return use(handle)
}

func load(ctx context.Context, file *files.File) (*metadata, error) {
	key := fileKey{file.Path, file.Tag, file.Size, file.Modified.UnixNano(), file.Stores}
	if meta := footers.get(key); meta != nil {
		return meta, nil
	}
	meta := &metadata{key: key}
	return meta, withFile(ctx, file, func(handle files.Handle) (err error) {
		if meta.Footer, err = footer.Read(handle, file.Size); err != nil {
			return file.Failed(err)
		}
		footers.put(meta)
		return nil
	})
}

func loadAll(ctx context.Context, list []*files.File) ([]*metadata, error) {
	all := make([]*metadata, len(list))
	return all, files.Each(ctx, list, func(i int) (err error) {
		all[i], err = load(ctx, list[i])
		return err
	})
}
