package logged

import "slices"

const (
	// CrumbBytes is the size below which the files that one change has written are worth joining.
	CrumbBytes = 1 << 20
	// leastPartBytes is the least that is worth a file of its own to keep a core busy.
	leastPartBytes = 16 << 20
	// parallelBytes is the size from which clustering makes a file for each core.
	parallelBytes = 64 << 20
)

// Pack returns the sets of one partition's files that are better off as one file. It joins
// neighbours, so that rows which came in order stay so. A worn file is one with many deleted rows.
func Pack[File any](partition []File, describe func(File) (size int64, worn bool), small, full int64) (bins [][]File) {
	filled := full
	for _, file := range partition {
		size, worn := describe(file)
		if size >= small && !worn {
			continue
		}
		if filled += size; filled > full {
			bins, filled = append(bins, nil), size
		}
		bins[len(bins)-1] = append(bins[len(bins)-1], file)
	}
	return slices.DeleteFunc(bins, func(bin []File) bool {
		_, worn := describe(bin[0])
		return len(bin) == 1 && !worn
	})
}

// CopyParts says in how many parts to copy what is left of files of so many bytes.
func CopyParts(bytes int64) func(threads int) int {
	return func(threads int) int { return int(min(bytes/leastPartBytes+1, int64(4*threads))) }
}

// CompactParts says in how many parts to rewrite files: in one, or if their rows are ordered anew in as many as suit.
func CompactParts(bytes, fileBytes int64, ordered bool) func(threads int) int {
	return func(threads int) int {
		parts := int((bytes-1)/fileBytes) + 1
		switch {
		case !ordered:
			return 1
		case bytes >= parallelBytes:
			return (parts + threads - 1) / threads * threads
		}
		return parts
	}
}
