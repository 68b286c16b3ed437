package ray

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"uuid"

	"github.com/zeebo/xxh3"

	"github.com/carbidesql/carbide/internal/cluster"
)

// Build tells this program from any that could give a plan another meaning.
var Build = sync.OnceValue(func() string {
	info, _ := debug.ReadBuildInfo()
	if info != nil && strings.HasPrefix(info.Main.Version, "v") && !strings.HasSuffix(info.Main.Version, "+dirty") {
		return info.Main.Version
	}
	path, _ := os.Executable() // without it, no other build is the same
	program, err := os.ReadFile(path)
	if err != nil {
		return uuid.New().String()
	}
	return fmt.Sprintf("development-%x", xxh3.Hash(program))
})

// Serve runs the tasks that a shim sends, one after another, until its input ends. That also stops a task.
func Serve(ctx context.Context, worker cluster.Worker, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	payloads := make(chan []byte)
	go func() {
		defer close(payloads)
		defer stop()
		for _, payload, err := readFrame(in); err == nil; _, payload, err = readFrame(in) {
			payloads <- payload
		}
	}()
	if err := writeFrame(out, header{Kind: resultFrame}, []byte(Build())); err != nil {
		return err
	}
	for stage := range payloads {
		reply, err := worker.Run(ctx, stage, <-payloads)
		if err != nil || ctx.Err() != nil {
			return err
		} else if err := writeFrame(out, header{Kind: resultFrame}, reply); err != nil {
			return err
		}
	}
	return nil
}
