package conf

import (
	"os"
	"strings"
	"time"

	"github.com/carbidesql/carbide/internal/text/civil"
)

// MachineZone returns the id of the machine's zone. Go knows its rules but not
// its name, which clients need.
func MachineZone() string {
	link, _ := os.Readlink("/etc/localtime")
	debian, _ := os.ReadFile("/etc/timezone")
	for _, id := range []string{strings.TrimPrefix(os.Getenv("TZ"), ":"), link, strings.TrimSpace(string(debian))} {
		if _, region, ok := strings.Cut(id, "zoneinfo/"); ok {
			id = region
		}
		if _, ok := civil.LoadLocation(id); ok {
			return id
		}
	}
	if _, offset := time.Now().Zone(); offset != 0 {
		return time.Now().Format("-07:00")
	}
	return "UTC"
}
