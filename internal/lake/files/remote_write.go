package files

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/lake/objstore"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Occupied reports whether a path is a file, or a folder with anything in it.
func Occupied(ctx context.Context, stores objstore.Stores, location string) (bool, error) {
	if !objstore.IsRemote(location) {
		entries, _ := os.ReadDir(location) // what cannot be read cannot be written either, which says why
		return len(entries) > 0, nil
	}
	page, err := stores.Remote(location).List(ctx, location, objstore.FirstPage)
	if err != nil || len(page.Objects) > 0 {
		return true, err
	}
	if _, err = stores.Stat(ctx, location); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, err
}

// RemoveAll deletes a folder in any store. It need not exist.
func RemoveAll(ctx context.Context, stores objstore.Stores, folder string) error {
	if !objstore.IsRemote(folder) {
		return Remove(folder)
	}
	page, err := stores.Remote(folder).List(ctx, folder, objstore.Below)
	if err != nil {
		return err
	}
	return objstore.DeleteAll(ctx, stores, pathsOf(page.Objects))
}

func pathsOf(objects []objstore.Object) []string {
	paths := make([]string, len(objects))
	for i, object := range objects {
		paths[i] = object.Path
	}
	return paths
}

// beginRemote reports false if the save mode says that there is nothing to do.
func (w *write) beginRemote() (bool, error) {
	if len(w.Elsewhere) > 0 {
		return false, sqlerr.Unsupported.New("Writing to %s is not supported, since some of its partitions have locations of their own.", w.Path)
	}
	if w.mode != ignore && w.mode != errorIfExists {
		return true, nil
	}
	switch occupied, err := Occupied(w.ctx, w.stores, w.Path); {
	case err != nil:
		return false, w.failed(err)
	case occupied && w.mode == errorIfExists:
		return false, w.exists()
	default:
		return !occupied, nil
	}
}

// remoteName is final from the start, so it keeps the gaps between the parts' numbers.
func (f *stagedFile) remoteName() string {
	return fmt.Sprintf("%spart-%010d-%s-c%05d%s", f.folder, f.write.request.FirstPart+f.part, f.write.id, f.sequence, f.write.encoder.Extension())
}

// publishRemote completes the staged uploads, and removes what they replace.
func (w *write) publishRemote() error {
	if err := w.uploading.Wait(); err != nil {
		return err
	}
	var names, folders []string
	for _, file := range w.files {
		names, folders = append(names, file.name), append(folders, path.Dir(file.name))
	}
	slices.Sort(folders)
	if folders = slices.Compact(folders); w.keys != nil && w.Announce != nil {
		if err := w.Announce(folders); err != nil {
			return err
		}
	}
	replaced, err := w.replaced(folders)
	if err != nil {
		return err
	}
	// From here on a cancellation could only leave files behind.
	ctx, noted := context.WithoutCancel(w.ctx), w.Path+"/"+hiddenPrefix+w.id+intentSuffix
	hide := func(names []string) error {
		text, err := json.Marshal(intent{names})
		if err != nil {
			return err
		}
		return w.stores.Put(ctx, noted, text)
	}
	remove := func(names []string) error {
		paths := make([]string, len(names))
		for i, name := range names {
			paths[i] = w.Path + "/" + name
		}
		if err := objstore.DeleteAll(ctx, w.stores, paths); err != nil {
			return err
		}
		return w.stores.Delete(ctx, noted)
	}
	if err := hide(names); err != nil {
		return err
	}
	err = objstore.Each(ctx, len(w.files), func(_ context.Context, i int) error {
		_, err := w.files[i].upload.Finish()
		return err
	})
	if err != nil {
		return errors.Join(err, remove(names))
	}
	if w.files = nil; len(replaced) > 0 {
		err = hide(replaced)
	}
	if err == nil {
		err = remove(replaced)
	}
	if err != nil {
		return err
	}
	return w.stores.Put(ctx, w.Path+"/"+successMarker, nil)
}

// replaced returns the names of the objects that an overwrite of the folders removes.
func (w *write) replaced(folders []string) (names []string, _ error) {
	switch {
	case w.mode != overwrite:
		return nil, nil
	case !w.dynamic:
		folders = []string{w.Within}
	}
	roots := make([]string, len(folders))
	for i, folder := range folders {
		roots[i] = objstore.Join(w.Path, folder)
	}
	pages, err := (&Listing{stores: w.stores}).listAll(w.ctx, roots, objstore.Below)
	for _, page := range pages {
		for _, object := range page.Objects {
			names = append(names, strings.TrimPrefix(object.Path, w.Path+"/"))
		}
	}
	return names, err
}
