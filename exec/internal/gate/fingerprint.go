package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const maxProgram = 2 << 30

// A Fingerprint is a file's hash, and how the file stood when it was hashed.
type Fingerprint struct {
	SHA256 record.Digest
	Stamp  Stamp
}

// A Stamp differs once a file has been written or replaced.
type Stamp struct {
	Inode   uint64
	Size    int64
	Changed unix.Timespec
}

// identify hashes the file at path, and refuses one that a rule pins to another hash. Without pins,
// it believes a known hash of the same file.
func (p Program) identify(path string, known Fingerprint) (Fingerprint, error) {
	if len(p.Pins) > 0 {
		known = Fingerprint{}
	}
	hashed, err := fingerprint(path, known)
	if err != nil {
		return Fingerprint{}, err
	}
	for _, pin := range p.Pins {
		if pin != hashed.SHA256 {
			return hashed, record.Because(record.PolicyRefused,
				"gate 2 (executor grants): %s is not the program that a rule's sha256 pins", path).
				Try("if you changed it on purpose, set sha256 = %q", hashed.SHA256)
		}
	}
	return hashed, nil
}

func fingerprint(path string, known Fingerprint) (Fingerprint, error) {
	unreadable := func(err error) error {
		return record.Because(record.StartFailed, "the program cannot be read: %v", err)
	}
	file, _, err := input.Open(os.OpenFile, path)
	if err != nil {
		return Fingerprint{}, unreadable(err)
	}
	defer file.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return Fingerprint{}, unreadable(err)
	}
	stamp := Stamp{Inode: stat.Ino, Size: stat.Size, Changed: stat.Ctim}
	if known.SHA256 != "" && known.Stamp == stamp {
		return known, nil
	}
	if stamp.Size > maxProgram {
		return Fingerprint{}, record.Because(record.StartFailed,
			"%s is larger than the limit of %s", path, input.Size(maxProgram))
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(file, maxProgram)); err != nil {
		return Fingerprint{}, unreadable(err)
	}
	return Fingerprint{SHA256: record.Digest(hex.EncodeToString(sum.Sum(nil))), Stamp: stamp}, nil
}
