package installed

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/lazy"
)

// maxRequirementFiles is the most files that are followed from a requirements.txt.
const maxRequirementFiles = 64

// A virtualenv serves the project in dir.
type virtualenv struct {
	index
	dir      string
	lockFile string
}

var (
	// pythonRequirement has the name, the range, and what is left: a marker, a URL or options.
	pythonRequirement = lazy.Regexp(`^\s*(\w[\w.-]*)\s*(?:\[[^]]*\])?\s*` +
		`\(?([<>=!~][^;)\\#-]*)?\)?\s*($|[;@\\#-].*)`)
	pythonInclude  = lazy.Regexp(`(?m)^(?:-r|--requirement)[ =]*(\S+)`)
	requiresDist   = lazy.Regexp(`(?m)^Requires-Dist: *([\w.-]+)(.*)`)
	pythonClause   = lazy.Regexp(`^\s*(~=|==|!=|<=|>=|<|>)\s*(\d+(?:\.\d+)*)(\.\*)?\s*$`)
	pythonRelease  = lazy.Regexp(`^\d+(\.\d+)*$`)
	nameSeparators = lazy.Regexp(`[-_.]+`)
)

func normalized(name string) string {
	return nameSeparators().ReplaceAllString(strings.ToLower(name), "-")
}

func openVirtualenv(worktree fs.FS, dir string) (directory, error) {
	settings, err := read(worktree, path.Join(dir, "pyvenv.cfg"))
	if err != nil {
		return nil, err
	}
	if strings.Contains(settings, "include-system-site-packages = true") {
		return nil, nil // its packages are the host's, which are not carried
	}
	env := virtualenv{index: index{}, dir: path.Dir(dir), lockFile: "poetry.lock"}
	if strings.Contains(settings, "\nuv = ") {
		env.lockFile = "uv.lock"
	}
	lib, err := fs.Sub(worktree, path.Join(dir, "lib"))
	if err != nil {
		return nil, err
	}
	found, _ := fs.Glob(lib, "*/site-packages/*-info") // the pattern is well formed
	for _, info := range found {
		name, version, _ := strings.Cut(strings.TrimSuffix(path.Base(info), path.Ext(info)), "-")
		version, _, _ = strings.Cut(version, "-")
		installed := env.add(normalized(name), version)
		metadata, _ := read(lib, path.Join(info, "METADATA")) // without it, the package needs nothing
		for _, needed := range requiresDist().FindAllStringSubmatch(metadata, -1) {
			if !strings.Contains(needed[2], "extra ==") {
				installed.needs = append(installed.needs, normalized(needed[1]))
			}
		}
	}
	return env, nil
}

func (v virtualenv) manifest(tree fs.FS) (manifest, error) {
	var pyproject struct {
		Project struct {
			Dependencies []string
			Extras       map[string][]any `json:"optional-dependencies"`
		}
		Groups map[string][]any `json:"dependency-groups"`
	}
	file := path.Join(v.dir, "pyproject.toml")
	if err := decode(tree, file, unmarshalTOML, &pyproject); err != nil {
		return manifest{}, err
	}
	wanted, err := v.lock(tree)
	if err != nil {
		return manifest{}, err
	}
	wanted.requirements = pythonRequirements(file, pyproject.Project.Dependencies, false)
	for _, groups := range []map[string][]any{pyproject.Project.Extras, pyproject.Groups} {
		for _, group := range slices.Sorted(maps.Keys(groups)) {
			for _, entry := range groups[group] {
				line, _ := entry.(string) // a table includes another group
				wanted.requirements = append(wanted.requirements, pythonRequirements(file, []string{line}, true)...)
			}
		}
	}
	files := []string{path.Join(v.dir, "requirements.txt")}
	for i := 0; i < min(len(files), maxRequirementFiles); i++ {
		text, err := read(tree, files[i])
		if err != nil {
			return manifest{}, err
		}
		lines := strings.Split(text, "\n")
		wanted.requirements = append(wanted.requirements, pythonRequirements(files[i], lines, false)...)
		if len(wanted.requirements) > maxPackages {
			return manifest{}, errTooManyPackages
		}
		for _, include := range pythonInclude().FindAllStringSubmatch(text, maxRequirementFiles) {
			if name := path.Join(path.Dir(files[i]), include[1]); fs.ValidPath(name) && !slices.Contains(files, name) {
				files = append(files, name)
			}
		}
	}
	return wanted, nil
}

func (v virtualenv) lock(tree fs.FS) (manifest, error) {
	wanted := manifest{lockFile: path.Join(v.dir, v.lockFile), locked: map[string][]string{}}
	var lock struct {
		Package []struct {
			Name, Version string
			Source        map[string]any
		}
	}
	err := decode(tree, wanted.lockFile, unmarshalTOML, &lock)
	for _, locked := range lock.Package {
		isFromIndex := locked.Source == nil || locked.Source["registry"] != nil || locked.Source["type"] == "legacy"
		if name := normalized(locked.Name); isFromIndex {
			wanted.locked[name] = append(wanted.locked[name], locked.Version)
		}
	}
	return wanted, err
}

// unmarshalTOML goes through input.TOMLTable for its limits on nesting.
func unmarshalTOML(text []byte, into any) error {
	table, err := input.TOMLTable(text)
	if err != nil {
		return err
	}
	asJSON, err := json.Marshal(table)
	if err != nil {
		return err
	}
	return json.Unmarshal(asJSON, into)
}

// pythonRequirements takes one with a marker for optional, since it may be for another platform.
func pythonRequirements(file string, lines []string, optional bool) []requirement {
	var all []requirement
	for _, line := range lines {
		parts := pythonRequirement().FindStringSubmatch(line)
		if parts == nil || slices.Contains([]string{".whl", ".gz", ".zip"}, path.Ext(parts[1])) {
			continue
		}
		rest, _, _ := strings.Cut(parts[3], "#")
		all = append(all, requirement{
			name:     normalized(parts[1]),
			file:     file,
			versions: strings.TrimSpace(parts[2]),
			optional: optional || strings.Contains(rest, ";"),
		})
	}
	return all
}

// admits judges final releases by the clauses of PEP 440 that name final releases.
func (virtualenv) admits(versions, version string) bool {
	version, _, _ = strings.Cut(version, "+")
	if !pythonRelease().MatchString(version) {
		return true
	}
	for clause := range strings.SplitSeq(versions, ",") {
		parts := pythonClause().FindStringSubmatch(clause)
		if parts == nil {
			continue
		}
		length := strings.Count(parts[2], ".") + 1
		compared := max(length, strings.Count(version, ".")+1)
		if parts[3] != "" {
			compared = length
		}
		order := slices.Compare(release(version, compared), release(parts[2], compared))
		isInSeries := slices.Equal(release(version, length-1), release(parts[2], length-1))
		holds := map[string]bool{
			"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0,
			"~=": order >= 0 && isInSeries,
		}
		if !holds[parts[1]] {
			return false
		}
	}
	return true
}

// release gives the first numbers of a version, padded with zeros.
func release(version string, length int) []int {
	numbers := make([]int, length)
	for i, number := range strings.Split(version, ".") {
		if i < length {
			numbers[i], _ = strconv.Atoi(number) // one that is too large becomes the largest
		}
	}
	return numbers
}
