package seccomp

// A Handler answers one system call in the kernel's place. A call that it checks is never made: the kernel would
// read the caller's memory and descriptors again, and another thread can have changed them. So a Handler acts
// itself, on its own copies.
type Handler struct {
	// Call is the system call's number. Each has at most one Handler.
	Call uint32
	// Only, if not nil, leaves to the kernel the calls that do not meet it.
	Only *Condition
	// Answer must reply once. It runs on the one thread that serves all calls, with this process's privileges,
	// so it must leave whatever can block to a goroutine.
	Answer func(Notification)
}

// A Condition is on the low 32 bits of an argument, which is in a register and cannot change.
type Condition struct {
	// Argument counts from 0.
	Argument int
	// Mask, if not 0, has the only bits that count.
	Mask uint32
	// OneOf are the values that meet the condition.
	OneOf []uint32
}

// A Notification is a system call whose caller waits for our reply.
type Notification struct {
	// Thread is the caller's id. Once the caller is killed it can name another, so after opening or reading
	// anything by it, ask Valid.
	Thread    int
	Call      uint32
	Arguments [6]uint64

	id       uint64
	listener *listener
}

// Int is an argument that the kernel takes as an int.
func (n Notification) Int(argument int) int { return int(int32(n.Arguments[argument])) }
