package artifacts

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// Locate returns the real path of the directory for artifacts. It refuses one that the checkout would lead elsewhere.
func Locate(dir, checkout string) (string, error) {
	route := fspath.Follow(dir, checkout, fspath.LookAt)
	refuse := func(why string) (string, error) {
		return "", record.Because(record.BadReportPath, "--artifact-dir %s %s", termtext.Word(dir), why)
	}
	switch {
	case slices.ContainsFunc(route.Links, func(link string) bool { return fspath.Within(link, checkout) }):
		return refuse("leads through a symlink of the checkout")
	case slices.Contains(strings.Split(strings.ToLower(route.Real), "/"), ".git"):
		return refuse("is in a .git")
	case route.Found && !fspath.LookAt(route.Real).Mode.IsDir():
		return refuse("is not a directory")
	}
	if info, err := os.Stat(startOf(route.Real, checkout)); err == nil && !isCallersToWrite(info) {
		return refuse(errNotCallers.Error())
	}
	return route.Real, nil
}

var errNotCallers = errors.New("is not in a directory of the user who ran sudo")

// isCallersToWrite keeps sudo from lending its right to make files anywhere.
func isCallersToWrite(dir fs.FileInfo) bool {
	caller := os.Getenv("SUDO_UID")
	isOwner := caller == fmt.Sprint(dir.Sys().(*syscall.Stat_t).Uid)
	return caller == "" || caller == "0" || isOwner || dir.Mode()&0o002 != 0
}

// startOf is the directory from which dir is made and opened. A link that is put below it meanwhile cannot lead out.
func startOf(dir, checkout string) string {
	if fspath.Within(dir, checkout) {
		return checkout
	}
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return startOf(filepath.Dir(dir), checkout)
	}
	return dir
}

// Deliver moves what was taken to dir, which it makes if need be. If that holds anything, they all go into a new
// directory in it. It returns what came out, and what did not.
func (c *Collector) Deliver(dir, checkout string) ([]document.Artifact, []document.LeftArtifact) {
	delivered, left := c.deliverAll(dir, checkout)
	for _, file := range c.left {
		file.Path = filepath.Join(file.folder.Name, file.Path)
		left = append(left, file.LeftArtifact)
	}
	if unlisted := c.unlisted + max(len(left)-maxLeft, 0); unlisted > 0 {
		why := fmt.Sprintf("%d more were left than are listed", unlisted)
		left = slices.Insert(left[:maxLeft], 0, document.LeftArtifact{Path: ".", Why: why})
	}
	return delivered, left
}

func (c *Collector) deliverAll(dir, checkout string) (delivered []document.Artifact, left []document.LeftArtifact) {
	if len(c.taken) == 0 {
		return nil, nil
	}
	root, err := openDir(dir, checkout)
	if err != nil {
		return nil, append(left, c.describe(".", err))
	}
	defer root.Close()
	under, err := findRoom(root)
	if err != nil {
		return nil, append(left, c.describe(".", err))
	}
	for i, file := range c.taken {
		file.Path = filepath.Join(under, file.folder.Name, file.Path)
		if err := deliver(filepath.Join(c.staging, stagedName(i)), root, file.Path); err != nil {
			left = append(left, c.describe(file.Path, err))
			continue
		}
		delivered = append(delivered, file.Artifact)
	}
	return delivered, left
}

func openDir(dir, checkout string) (*os.Root, error) {
	dir, err := Locate(dir, checkout)
	if err != nil {
		return nil, err
	}
	start := startOf(dir, checkout)
	top, err := os.OpenRoot(start)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	if info, err := top.Stat("."); err != nil || !isCallersToWrite(info) { // it may have been swapped since
		return nil, cmp.Or(err, errNotCallers)
	}
	inside, err := filepath.Rel(start, dir)
	if err != nil {
		return nil, err
	}
	if err := top.MkdirAll(inside, 0o755); err != nil {
		return nil, err
	}
	return top.OpenRoot(inside)
}

// findRoom returns an empty directory. Beside other files, one that a run named could be taken for their config.
func findRoom(root *os.Root) (string, error) {
	dir, err := root.Open(".")
	if err != nil {
		return "", err
	}
	defer dir.Close()
	if _, err := dir.Readdirnames(1); err == io.EOF {
		return ".", nil
	}
	for n := 2; ; n++ {
		name := fmt.Sprintf("attempt-%d", n)
		if err := root.Mkdir(name, 0o755); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
	}
}

func deliver(staged string, root *os.Root, path string) error {
	file, err := os.Open(staged)
	if err != nil {
		return err
	}
	defer os.Remove(staged) // it only frees room for the next
	defer file.Close()
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	_, err = create(root, path, file)
	return err
}
