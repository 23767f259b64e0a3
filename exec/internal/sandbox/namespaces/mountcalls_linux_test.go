package namespaces

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// crampedName is the argv[0] under which this test binary mounts overlays with ever more room.
const crampedName = "cramped"

// mountCrampedOverlays says of each overlay whether it was refused, or else whether it is read-only.
func mountCrampedOverlays(top string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	for inodes := 3; inodes < 20; inodes++ {
		if err := unix.Mount("", top, "tmpfs", 0, "nr_inodes="+strconv.Itoa(inodes)); err != nil {
			return err
		}
		fd, err := overlay(stack{upper: top + "/upper", lowers: []string{"/usr/bin"}}, top+"/work")
		if err != nil {
			fmt.Println(err)
			continue
		}
		var mounted unix.Statfs_t
		if err := unix.Fstatfs(fd, &mounted); err != nil {
			return err
		}
		fmt.Println("read-only:", mounted.Flags&unix.ST_RDONLY != 0)
	}
	return nil
}

func TestMain(m *testing.M) {
	if os.Args[0] != crampedName {
		os.Exit(m.Run())
	}
	if err := mountCrampedOverlays(os.Args[1]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func TestAnOverlayWithoutRoomIsRefused(t *testing.T) {
	top := t.TempDir()
	attr := Backend{}.SupervisorAttr(false)
	attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{crampedName, top}, SysProcAttr: attr}
	out, err := cmd.CombinedOutput()
	if err != nil && os.Getenv("FORNAX_TEST_NO_SKIP") == "" {
		t.Skipf("this host lacks the namespaces tier: %v: %s", err, out)
	}
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "overlay "+top+"/work: no space left on device")
	assert.Contains(t, string(out), "read-only: false")
	assert.NotContains(t, string(out), "read-only: true")
}
