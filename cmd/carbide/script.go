package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

const maxScriptBytes = 256 << 20

// script is where a command's SQL comes from: an argument, a file or standard input.
type script struct{ text, file string }

func (s *script) declare(command *cobra.Command) {
	command.Flags().StringVarP(&s.text, "execute", "e", "", "the `SQL` itself; separate statements with semicolons")
	command.Flags().StringVarP(&s.file, "file", "f", "", "take the statements in `FILE`")
	command.MarkFlagsMutuallyExclusive("execute", "file")
}

func (s *script) given(command *cobra.Command) bool {
	return command.Flags().Changed("execute") || s.file != ""
}

// read reads in the background, because Ctrl-C cannot interrupt a read.
func (s *script) read(command *cobra.Command) (string, error) {
	if command.Flags().Changed("execute") {
		return s.text, nil
	}
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		input := command.InOrStdin()
		if s.file != "" && s.file != "-" {
			var opened *os.File
			if opened, err = os.Open(s.file); err != nil {
				return
			}
			defer func() { err = errors.Join(err, opened.Close()) }()
			input = opened
		} else if isTerminal(os.Stdin) {
			command.PrintErrln("Reading SQL from standard input; end it with Ctrl-D.")
		}
		if text, err = io.ReadAll(io.LimitReader(input, maxScriptBytes+1)); len(text) > maxScriptBytes {
			err = fmt.Errorf("a script may have at most %d MiB", maxScriptBytes>>20)
		}
	}()
	select {
	case err := <-done:
		return strings.TrimPrefix(string(text), "\uFEFF"), err
	case <-command.Context().Done():
		return "", command.Context().Err()
	}
}
