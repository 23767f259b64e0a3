package stepscript

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPythonsUnitTests(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		require.Empty(t, os.Getenv("FORNAX_TEST_NO_SKIP"), "this host lacks python3")
		t.Skip("this host lacks python3")
	}
	out, err := exec.Command("python3", "-B", "-m", "unittest", "testdata/test_python.py").CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Regexp(t, `Ran [1-9]\d* tests`, string(out))
}
