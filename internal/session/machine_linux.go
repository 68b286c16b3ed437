package session

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func machineMemory() int64 {
	total := int64(assumedMemory)
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		total = int64(info.Totalram) * int64(info.Unit)
	}
	return withinControlGroups(os.DirFS("/"), total)
}

// withinControlGroups lowers total to the tightest limit on the process's
// control group or any above it, in either version of the hierarchy.
func withinControlGroups(root fs.FS, total int64) int64 {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && fields[1] != "memory" {
			continue
		}
		file := "memory.max"
		if fields[1] == "memory" {
			file = "memory.limit_in_bytes"
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			content, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", fields[1], group, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(content)), 10, 64); err == nil && limit > 0 {
				total = min(total, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return total
}
