package limits

import (
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
)

func overMemory(limit policy.Bytes, configured bool) *record.Result {
	result := record.Because(record.LimitExceeded, "the run was stopped at its limit of %s of memory", limit)
	return new(result.Try("%s", howToRaise("max_memory", configured)))
}

func overProcesses(limit policy.Count, configured bool) *record.Result {
	result := record.Because(record.LimitExceeded,
		"the run was stopped at its limit of %d processes and threads", limit)
	return new(result.Try("%s", howToRaise("max_processes", configured)))
}

func overDisk(limit policy.Bytes) *record.Result {
	result := record.Because(record.LimitExceeded, "the run was stopped at its limit of %s written to disk", limit)
	return new(result.Try("%s", howToRaise("max_disk", true)))
}

func howToRaise(key string, configured bool) string {
	if !configured {
		return "that is most of what this host has; if the tests really need more, set " + key + " in the rule"
	}
	return "if the tests need more, raise " + key + " wherever it is set, since the lowest binds: " +
		"in the rule, under [acquisition_exec], or in " + policy.CeilingFile
}

func killedByKernel() *record.Result {
	result := record.Because(record.LimitExceeded,
		"the host ran out of memory during the run, and the kernel killed a process")
	return new(result.Try("the host or its container has less to give than max_memory allows; " +
		"give it more memory, or run fewer tests at once"))
}

func (v *volume) outOf(what string) *record.Result {
	result := record.Because(record.LimitExceeded, "the file system that holds %s ran out of %s", v.Root, what)
	return new(result.Try("max_disk cannot give more than is free; make room there, or set TMPDIR to a larger one"))
}

func sharedMemoryFull() *record.Result {
	result := record.Because(record.LimitExceeded, "%s ran out of space", sharedMemory)
	return new(result.Try("its size is not max_memory: it is a quarter of the host's memory in the namespaces tier, " +
		"and otherwise the host's own, which in Docker --shm-size raises"))
}

func blinded(err error) *record.Result {
	return new(record.Because(record.StatusLost, "the run was stopped, since its limits could not be watched: %v", err))
}
