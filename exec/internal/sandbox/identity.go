package sandbox

import "os"

// An Identity is who and where a process is.
type Identity struct {
	UID, GID     int
	PIDNamespace string
}

// Self is this process's Identity.
func Self() Identity {
	namespace, _ := os.Readlink("/proc/self/ns/pid") // empty where there is none
	return Identity{os.Geteuid(), os.Getegid(), namespace}
}

// SeesChildren reports whether the kernel lists a process's children. Outside a PID namespace, that
// is how a whole tree is found and killed.
func SeesChildren() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
}

// IsInit reports whether this process is PID 1 of a namespace that the executor made for it.
func IsInit(executor Identity) bool {
	own := Self().PIDNamespace
	return os.Getpid() == 1 && own != "" && executor.PIDNamespace != "" && own != executor.PIDNamespace
}
