//go:build amd64 || arm64

package seccomp

import (
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

// code is classic BPF. A piece either returns, or goes on to the piece after it.
type code []unix.SockFilter

// A field is the offset of a 32-bit word in the kernel's seccomp_data.
type field uint32

const (
	number field = 0
	arch   field = 4
)

// argument is the low half of a call's argument. For an int, the kernel ignores the high half, so we must too.
func argument(n int) field { return field(16 + 8*n) }

// highHalf is the rest of an argument that is a pointer.
func highHalf(n int) field { return argument(n) + 4 }

var (
	allow = returns(unix.SECCOMP_RET_ALLOW)
	askUs = returns(unix.SECCOMP_RET_USER_NOTIF)
)

func fail(errno unix.Errno) code { return returns(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

func returns(value uint32) code { return code{{Code: unix.BPF_RET | unix.BPF_K, K: value}} }

func load(f field) code { return code{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(f)}} }

// jump compares the loaded word with a value, and skips so many instructions.
func jump(comparison uint16, value uint32, ifTrue, ifFalse int) code {
	if max(ifTrue, ifFalse) > math.MaxUint8 {
		panic("seccomp: a rule is too long to jump over")
	}
	return code{{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}}
}

func skip(instructions int) code {
	return code{{Code: unix.BPF_JMP | unix.BPF_JA, K: uint32(instructions)}}
}

// match goes on if the field has none of the values, and otherwise skips so many instructions.
func match(f field, values []uint32, skipped int) code {
	tests := load(f)
	for i, value := range values {
		testsLeft := len(values) - 1 - i
		tests = append(tests, jump(unix.BPF_JEQ, value, testsLeft+skipped, 0)...)
	}
	return tests
}

// when runs body if the field has one of the values.
func when(f field, values []uint32, body code) code {
	return slices.Concat(match(f, values, 1), skip(len(body)), body)
}

// whenMasked is when, for some bits of the field.
func whenMasked(f field, mask uint32, values []uint32, body code) code {
	const afterLoad = 1
	keepBits := unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask}
	return slices.Insert(when(f, values, body), afterLoad, keepBits)
}

// unless runs body if the field has none of the values.
func unless(f field, values []uint32, body code) code {
	return slices.Concat(match(f, values, len(body)), body)
}

func onCall(call uint32, body code) code { return when(number, []uint32{call}, body) }

func whenAtLeast(f field, value uint32, body code) code {
	return slices.Concat(load(f), jump(unix.BPF_JGE, value, 0, len(body)), body)
}

func whenBitSet(f field, bit uint32, body code) code {
	return slices.Concat(load(f), jump(unix.BPF_JSET, bit, 0, len(body)), body)
}

func (c code) forKernel() *unix.SockFprog { return &unix.SockFprog{Len: uint16(len(c)), Filter: &c[0]} }
