package session

import (
	"context"
	"strings"

	"github.com/carbidesql/carbide/internal/conf"
	"github.com/carbidesql/carbide/internal/exec/python"
	"github.com/carbidesql/carbide/internal/function"
)

// Python returns the workers that run the engine's Python functions.
func (s *Session) Python() *python.Pool { return s.engine.resources.Python }

// RegisterPython makes a function callable from SQL, in place of any other of its name and kind.
func (s *Session) RegisterPython(f *function.Python) {
	s.own.change(func(scope *scope) {
		if f.Scalar() {
			scope.python = with(scope.python, strings.ToLower(f.Name), f)
		} else {
			scope.pythonTables = with(scope.pythonTables, strings.ToLower(f.Name), f)
		}
	})
}

// PythonFunction implements analyzer.Python.
func (s *Session) PythonFunction(name string, scalar bool) *function.Python {
	if scalar {
		return s.own.get().python[strings.ToLower(name)]
	}
	return s.own.get().pythonTables[strings.ToLower(name)]
}

// AnalyzePython implements analyzer.Python.
func (s *Session) AnalyzePython(ctx context.Context, settings *conf.Settings, call *function.PythonCall, args []function.Argument) (*function.PythonAnalysis, error) {
	return s.Python().Analyze(ctx, s.Memory(), settings, call, args)
}
