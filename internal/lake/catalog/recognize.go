package catalog

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/lake/files"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

// recognize returns the one format that all the listed files have.
func recognize(ctx context.Context, listing *files.Listing, location string) (string, error) {
	if listing.Hidden["_delta_log"] {
		return "delta", nil
	}
	if len(listing.Files) == 0 {
		return "", sqlerr.UnableToInferSchema.New("There are no data files in %s.", location)
	}
	var first string
	for _, file := range listing.Files {
		format, err := formatOf(ctx, file)
		switch {
		case err != nil:
			return "", err
		case first == "":
			first = format
		case format != first:
			return "", sqlerr.UnableToInferSchema.New("%s is %s but %s is %s. Choose one kind with a glob, such as *%s.",
				listing.Files[0].Path, first, file.Path, format, filepath.Ext(listing.Files[0].Path))
		}
	}
	return first, nil
}

func formatOf(ctx context.Context, file *files.File) (string, error) {
	name := strings.ToLower(filepath.Base(file.Path))
	// The last extension may be a compression's.
	for _, extension := range []string{filepath.Ext(name), filepath.Ext(strings.TrimSuffix(name, filepath.Ext(name)))} {
		for name, format := range formats {
			if slices.Contains(format.extensions, extension) {
				return name, nil
			}
		}
	}
	handle, err := file.Open(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = handle.Close() }() // it was only read
	var magic [4]byte
	if _, err := handle.ReadAt(magic[:], 0); err == nil && string(magic[:]) == "PAR1" {
		return "parquet", nil
	}
	return "", sqlerr.UnableToInferSchema.New("The name of %s does not tell its format. "+
		"Name the format, as in csv.`path`, json.`path` or parquet.`path`.", file.Path)
}
