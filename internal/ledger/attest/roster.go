package attest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxHosts bounds a fleet, and the number of its answers.
const MaxHosts = 100_000

// A Host is the name of a machine in a fleet.
type Host string

// hostOf names a host after a file: web1.pem and web1.att are both web1's.
func hostOf(path string) Host {
	name := filepath.Base(path)
	return Host(strings.TrimSuffix(name, filepath.Ext(name)))
}

// A Roster is the hosts that must answer, each with a key that no other has.
type Roster struct {
	ring   Keyring
	keys   map[Host]KeyID
	owners map[KeyID]Host
}

// NamesFleet reports whether any of these paths is a directory, which stands for a fleet's keys.
func NamesFleet(paths []string) bool { return slices.ContainsFunc(paths, isDirectory) }

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// LoadRoster reads a key for each host. A path is one host's key, or a directory of such files.
func LoadRoster(paths []string) (Roster, error) { return loadRoster(paths, MaxHosts) }

func loadRoster(paths []string, mostHosts int) (Roster, error) {
	roster := Roster{ring: Keyring{}, keys: map[Host]KeyID{}, owners: map[KeyID]Host{}}
	for _, path := range paths {
		files, err := keyFiles(path)
		if err != nil {
			return Roster{}, err
		}
		if len(roster.keys)+len(files) > mostHosts {
			return Roster{}, fmt.Errorf("--key: more than the limit of %d hosts", mostHosts)
		}
		for _, file := range files {
			if err := roster.enrol(file); err != nil {
				return Roster{}, err
			}
		}
	}
	return roster, nil
}

// keyFiles passes over only hidden files. Any other that is not a key is an error, never a host left out.
func keyFiles(path string) ([]string, error) {
	if !isDirectory(path) {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("--key: %w", err)
	}
	var files []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if files == nil {
		return nil, fmt.Errorf("--key: %s has no keys: it needs a HOST.pem for each host", path)
	}
	return files, nil
}

func (r Roster) enrol(file string) error {
	keys, err := loadPublicKeys(file)
	if err != nil {
		return err
	}
	if len(keys) > 1 {
		return fmt.Errorf("--key: %s has %d keys, and a fleet needs a file with one key for each host", file, len(keys))
	}
	host := hostOf(file)
	id := keys[0].ID()
	if _, known := r.keys[host]; known {
		return fmt.Errorf("--key: %s is a second key file for the host %s", file, host)
	}
	if twin, known := r.owners[id]; known {
		return fmt.Errorf("--key: %s and %s have the same key, so either could answer for the other", twin, host)
	}
	r.ring[id] = keys[0]
	r.keys[host] = id
	r.owners[id] = host
	return nil
}
