package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// queueCall prints whether the C library's call of that name worked on a POSIX message queue.
const queueCall = `import ctypes, os, sys
call = getattr(ctypes.CDLL("librt.so.1"), sys.argv[1])
print(call(sys.argv[2].encode(), os.O_RDWR | os.O_CREAT, 0o600, None) >= 0)
`

func TestARunNeitherRemovesNorLeavesAMessageQueueOfTheHost(t *testing.T) {
	w := parallelWorld(t)
	w.underDocker()
	w.write("call.py", queueCall)
	hosts, runs := "/fornax-test-"+unique(), "/fornax-test-"+unique()
	if w.sh("python3 call.py mq_open "+hosts) != "True" {
		lacking(t, "POSIX message queues")
	}
	w.passes("python3 call.py mq_unlink " + hosts + "; python3 call.py mq_open " + runs)
	assert.Equal(t, "True", w.sh("python3 call.py mq_unlink "+hosts), "the host's queue is gone")
	assert.Equal(t, "False", w.sh("python3 call.py mq_unlink "+runs), "the run left a queue")
}
