package conf

import (
	"os"
	"path/filepath"
)

// Home returns the folder for Carbide's state: CARBIDE_HOME, or .carbide in the
// user's home folder. It may not exist yet.
func Home() (string, error) {
	if home := os.Getenv("CARBIDE_HOME"); home != "" {
		return home, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".carbide"), err
}
