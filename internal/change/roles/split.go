package roles

import (
	"bytes"
	"path"
)

// A format is a kind of file that holds both code and its judge.
type format struct {
	files []string
	// judge is the role of what is not code.
	judge role
	// join returns the code of one text with the judge of another. Nil is a text with neither.
	join func(code, judge []byte) ([]byte, error)
	// standsAlone is set if the judge makes a valid file without any code.
	standsAlone bool
}

var formats = []format{
	{files: []string{"package.json"}, judge: harness, standsAlone: true, join: joinJSON(
		"scripts", "config", "wireit", "jest", "vitest", "mocha", "ava", "tap", "jasmine", "babel", "nyc", "c8",
	)},
	{files: []string{"composer.json"}, judge: harness, standsAlone: true, join: joinJSON("scripts", "autoload-dev")},
	{files: []string{"pyproject.toml"}, judge: harness, standsAlone: true, join: joinTOML(
		"tool.pytest", "tool.tox", "tool.coverage", "tool.poe", "tool.pdm.scripts", "tool.hatch.envs.*.scripts",
		"project.entry-points.pytest11", "tool.poetry.plugins.pytest11",
	)},
	{files: []string{"Cargo.toml"}, judge: harness, join: joinTOML(
		"test", "profile.test", "profile.dev", "package.autotests", "workspace.default-members",
		"lib.test", "lib.doctest", "lib.harness", "bin.*.test", "bin.*.harness", "example.*.test", "example.*.harness",
	)},
	{files: []string{"setup.cfg"}, judge: harness, standsAlone: true, join: splicer(cutSetupCfg)},
	{files: []string{"pom.xml"}, judge: harness, join: splicer(cutPOM)},
	{files: []string{"*.gradle", "*.gradle.kts"}, judge: harness, join: splicer(gradleSyntax.cut)},
	{files: []string{"CMakeLists.txt", "*.cmake", "meson.build"}, judge: harness, join: splicer(cmakeSyntax.cut)},
	{
		files: []string{"Makefile", "makefile", "GNUmakefile", "Makefile.*", "*.mk"},
		judge: harness, standsAlone: true, join: joinMakefile,
	},
	{files: []string{"*.rs"}, judge: tests, join: splicer(rustSyntax.cut)},
}

func formatOf(name string) (format, bool) {
	for _, f := range formats {
		if matchesAny(f.files, path.Base(name)) {
			return f, true
		}
	}
	return format{}, false
}

// split sorts a file that is code, or partly so.
func (s *sorter) split(name string, sorting *Sorting) {
	f, found := formatOf(name)
	if !found {
		sorting.add(name, code)
		if mayHoldTests(name) && s.hasUncheckedTests(name) {
			sorting.Unchecked = append(sorting.Unchecked, name)
		}
		return
	}
	parts, err := s.parts(name, f)
	if err != nil {
		// What cannot be read might rig the judge.
		sorting.add(name, f.judge)
		sorting.Unchecked = append(sorting.Unchecked, name)
		return
	}
	if parts.judgeChanged {
		sorting.add(name, f.judge)
	}
	if parts.judgeChanged && bytes.Equal(bytes.TrimSpace(parts.baseCode), bytes.TrimSpace(parts.sideCode)) {
		return
	}
	sorting.add(name, code)
	if parts.judgeChanged {
		sorting.Mixed[name] = parts.Halves
	}
	if inlineTestsDiffer(name, string(parts.baseCode), string(parts.sideCode)) {
		sorting.Unchecked = append(sorting.Unchecked, name)
	}
}

func (s *sorter) hasUncheckedTests(name string) bool {
	base, baseErr := s.base.read(name)
	side, sideErr := s.side.read(name)
	return baseErr != nil || sideErr != nil || inlineTestsDiffer(name, string(base), string(side))
}

type parts struct {
	Halves
	baseCode, sideCode []byte
	judgeChanged       bool
}

func (s *sorter) parts(name string, f format) (parts, error) {
	base, err := s.base.read(name)
	if err != nil {
		return parts{}, err
	}
	side, err := s.side.read(name)
	if err != nil {
		return parts{}, err
	}
	fromBase, err := f.variants(base, side)
	if err != nil {
		return parts{}, err
	}
	fromSide, err := f.variants(side, base)
	if err != nil {
		return parts{}, err
	}
	return parts{
		Halves:       Halves{BaseCodeSideTests: fromBase.mixed, SideCodeBaseTests: fromSide.mixed},
		baseCode:     fromBase.code,
		sideCode:     fromSide.code,
		judgeChanged: fromBase.judgeChanged || fromSide.judgeChanged,
	}, nil
}

// variants are one side's code alone, and under the other's judge.
type variants struct {
	code, mixed  []byte
	judgeChanged bool
}

func (f format) variants(own, other []byte) (variants, error) {
	var joined [3][]byte
	for i, judge := range [][]byte{nil, own, other} {
		text, err := f.join(own, judge)
		if err != nil {
			return variants{}, err
		}
		joined[i] = append([]byte{}, text...)
	}
	v := variants{code: joined[0], mixed: joined[2], judgeChanged: !bytes.Equal(joined[1], joined[2])}
	if own == nil && (!f.standsAlone || !v.judgeChanged) {
		v.mixed = nil
	}
	return v, nil
}
