package hostname

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheNameLeadsToTheLoopback(t *testing.T) {
	for _, test := range []struct{ text, want, outward string }{
		{"127.0.0.1 localhost box\n", "127.0.0.1 localhost box\n", "[]"},
		{"192.0.2.7\tbox.test BOX # ours\r\n192.0.2.8 db", "127.0.1.1 box.test BOX\n192.0.2.8 db", "[192.0.2.7]"},
		{"2001:db8::7 box\n::1 box\n", "127.0.1.1 box\n::1 box\n", "[2001:db8::7]"},
		{"192.0.2.8 boxer # box\nbox", "192.0.2.8 boxer # box\nbox\n127.0.1.1 box\n", "[]"},
	} {
		hosts := Hosts{Name: "box", Text: test.text}
		assert.Equal(t, test.want, hosts.OnLoopback())
		assert.Equal(t, test.outward, fmt.Sprint(hosts.Outward()))
	}
}
