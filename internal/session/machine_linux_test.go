package session

import (
	"testing"
	"testing/fstest"
)

func TestTheTightestControlGroupLimitsMemory(t *testing.T) {
	for want, files := range map[int64]map[string]string{
		1000: {"proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"},
		200:  {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "300\n", "sys/fs/cgroup/a/memory.max": "200\n"},
		400:  {"proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "400\n"},
	} {
		root := fstest.MapFS{}
		for name, content := range files {
			root[name] = &fstest.MapFile{Data: []byte(content)}
		}
		if got := withinControlGroups(root, 1000); got != want {
			t.Errorf("%v: got %d, want %d", files, got, want)
		}
	}
}
