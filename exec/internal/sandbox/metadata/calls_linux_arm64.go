package metadata

var callsOfThisArch map[uint32]call
