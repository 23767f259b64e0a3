package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/record"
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

func TestAnOverlayWithoutRoomIsRefused(t *testing.T) {
	inTiers(t, []record.Tier{record.Namespaces}, func(b *bench) {
		b.run(Testing, "true")
		require.NoError(b, os.Mkdir(b.top+"/cramped", 0o755))
		cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{crampedName, b.top + "/cramped"}, SysProcAttr: b.attr()}
		out, err := cmd.CombinedOutput()
		require.NoError(b, err, "%s", out)
		assert.Contains(b, string(out), "overlay "+b.top+"/cramped/work: no space left on device")
		assert.Contains(b, string(out), "read-only: false")
		assert.NotContains(b, string(out), "read-only: true")
	})
}
