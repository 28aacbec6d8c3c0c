// Package bundle deploys a project that a databricks.yml describes: jobs, pipelines, schemas and volumes, with their SQL.
//
// It is a client of the REST API, so a deployment can do only what its caller can. [Load] merges the files for one target,
// substitutes and checks, and changes nothing. [Bundle.Deploy] and [Bundle.Destroy] keep what they have made in a state
// file in the workspace, so any machine can go on from there.
package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Options say what to load.
type Options struct {
	// Dir is the bundle's folder, or one inside it.
	Dir    string
	Target string
	// Variables are from the command line, and Getenv gives those from the environment.
	Variables map[string]string
	Getenv    func(string) string
	// User deploys it, to the server at URL.
	User, URL string
	// Groups are the user's.
	Groups []string
}

// Bundle is a project as one target has it.
type Bundle struct {
	Name, Target string
	// Root is the deployment's folder in the workspace.
	Root string
	// Resources come after those that they refer to.
	Resources []*Resource
	Warnings  []string

	options   Options
	config    object
	filePath  string
	statePath string
	// files are the sources, by their paths in the workspace.
	files map[string][]byte
}

var (
	rootFiles = []string{"databricks.yml", "databricks.yaml"}
	// shared are the sections that a target can add to. Tarn has no use for the inert ones.
	shared = []string{"bundle", "workspace", "variables", "resources", "permissions", "run_as", "presets"}
	inert  = []string{"sync", "definitions", "experimental", "scripts", "git", "cluster_id", "compute_id"}

	nonWord = regexp.MustCompile(`[^\pL\pN]+`)
)

// Load reads and checks a bundle.
func Load(options Options) (*Bundle, error) {
	b := &Bundle{options: options, files: map[string][]byte{}}
	for _, step := range []func() error{b.readAll, b.chooseTarget, b.setVariables, b.setWorkspace, b.applyPresets, b.substitute, b.collect} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// Config is the whole configuration, for showing.
func (b *Bundle) Config() any { return plain(b.config, nil) }

func (b *Bundle) warn(format string, args ...any) {
	b.Warnings = append(b.Warnings, fmt.Sprintf(format, args...))
}

func findRoot(start string) (dir, file string, err error) {
	for dir, err = filepath.Abs(start); err == nil; dir = filepath.Dir(dir) {
		for _, file := range rootFiles {
			if _, err := os.Stat(filepath.Join(dir, file)); !errors.Is(err, fs.ErrNotExist) {
				return dir, file, err
			}
		}
		if dir == filepath.Dir(dir) {
			err = errors.New("there is no databricks.yml in this folder or above it")
		}
	}
	return "", "", err
}

// readAll merges the root file with those that it includes.
func (b *Bundle) readAll() (err error) {
	var root string
	if b.options.Dir, root, err = findRoot(b.options.Dir); err != nil {
		return err
	}
	if b.config, err = b.readFile(root); err != nil {
		return err
	}
	seen := map[string]bool{root: true}
	for _, item := range listAt(b.config, "include") {
		pattern, _ := item.(scalar)
		files, err := b.glob(pattern.text)
		if err != nil || files == nil && !strings.ContainsAny(pattern.text, "*?[") {
			return pattern.errorf("include %q matches no file", pattern.text)
		}
		for _, file := range files {
			if !seen[file] {
				if seen[file], err = true, b.include(file); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// glob gives, sorted, the files that match a pattern. Both are relative to the bundle's folder.
func (b *Bundle) glob(pattern string) ([]string, error) {
	base, rest := doublestar.SplitPattern(filepath.Clean(pattern))
	files, err := doublestar.Glob(os.DirFS(filepath.Join(b.options.Dir, base)), rest, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	for i, file := range files {
		files[i] = filepath.Join(base, file)
	}
	slices.Sort(files)
	return files, err
}

func (b *Bundle) readFile(file string) (object, error) {
	tree, err := readTree(b.options.Dir, file)
	if err != nil {
		return nil, err
	}
	return tree, checkSections(tree, file, "include", "targets")
}

func checkSections(tree object, where string, others ...string) error {
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		_, isObject := tree[key].(object)
		_, isList := tree[key].([]any)
		switch wantsList := key == "include" || key == "permissions"; {
		case slices.Contains(inert, key) || tree[key] == nil || strings.HasPrefix(key, "x-"):
			delete(tree, key)
		case !slices.Contains(shared, key) && !slices.Contains(others, key):
			return fmt.Errorf("%s: Tarn does not know or support the section %q", where, key)
		case wantsList && !isList:
			return fmt.Errorf("%s: %s must be a list", where, key)
		case !wantsList && !isObject && key != "mode" && key != "default":
			return fmt.Errorf("%s: %s must be a mapping", where, key)
		}
	}
	return nil
}

func (b *Bundle) include(file string) error {
	tree, err := b.readFile(file)
	if err != nil {
		return err
	}
	if tree["include"] != nil {
		return fmt.Errorf("%s: only databricks.yml can include files", file)
	}
	for kind, resources := range objectAt(tree, "resources") {
		for key := range objectAt(resources) {
			if at(b.config, "resources", kind, key) != nil {
				return fmt.Errorf("%s: another file also defines resources.%s.%s", file, kind, key)
			}
		}
	}
	b.config = merge(b.config, tree, "").(object)
	return nil
}

// chooseTarget lays the target over the rest.
func (b *Bundle) chooseTarget() error {
	targets := objectAt(b.config, "targets")
	if len(targets) == 0 {
		targets = object{"default": nil}
	}
	names := slices.Sorted(maps.Keys(targets))
	defaults := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(names) > 1 && textOf(at(targets, name, "default")) != "true" })
	b.Target = cmp.Or(b.options.Target, b.options.Getenv("DATABRICKS_BUNDLE_TARGET"))
	if b.Target == "" && len(defaults) == 1 {
		b.Target = defaults[0]
	}
	if !slices.Contains(names, b.Target) {
		return fmt.Errorf("choose one of the targets %s with --target", strings.Join(names, ", "))
	}
	target := objectAt(targets, b.Target)
	if err := checkSections(target, "targets."+b.Target, "mode", "default"); err != nil {
		return err
	}
	for name, value := range objectAt(target, "variables") {
		definition := objectAt(b.config, "variables", name)
		if definition == nil {
			return fmt.Errorf("targets.%s sets the variable %q, which the top-level variables do not declare", b.Target, name)
		}
		if at(value, "default") != nil || at(value, "lookup") != nil {
			definition["default"], definition["lookup"] = at(value, "default"), at(value, "lookup")
		} else {
			definition["default"], definition["lookup"] = value, nil
		}
	}
	for _, key := range shared {
		if key == "run_as" && target[key] != nil {
			b.config[key] = target[key]
		} else if key != "variables" {
			b.config[key] = merge(b.config[key], target[key], key)
		}
	}
	delete(b.config, "targets")
	b.config["bundle"] = merge(b.config["bundle"], object{"target": text(b.Target), "environment": text(b.Target), "mode": target["mode"]}, "")
	return nil
}

// namedOnly are the lookups that give the name itself: Tarn has no compute to choose, and knows principals by name.
var namedOnly = []string{"warehouse", "cluster", "cluster_policy", "instance_pool", "service_principal"}

func (b *Bundle) setVariables() error {
	overrides, err := readTree(b.options.Dir, filepath.Join(".databricks", "bundle", b.Target, "variable-overrides.json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	variables := objectAt(b.config, "variables")
	for _, name := range slices.Concat(slices.Collect(maps.Keys(b.options.Variables)), slices.Collect(maps.Keys(overrides))) {
		if _, declared := variables[name]; !declared {
			return fmt.Errorf("the bundle has no variable %q", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := at(variables, name, "default")
		lookup := objectAt(variables, name, "lookup")
		if i := slices.IndexFunc(namedOnly, func(kind string) bool { return lookup[kind] != nil }); i >= 0 {
			value = lookup[namedOnly[i]]
		}
		if given, ok := b.options.Variables[name]; ok {
			value = text(given)
		} else if given := b.options.Getenv("BUNDLE_VAR_" + name); given != "" {
			value = text(given)
		} else if overrides[name] != nil {
			value = overrides[name]
		}
		if value == nil && lookup != nil {
			return fmt.Errorf("the variable %q has a lookup that Tarn does not support: give it with --var %s=VALUE", name, name)
		} else if value == nil {
			return fmt.Errorf("the variable %q has no value: give it with --var %s=VALUE, or in BUNDLE_VAR_%s", name, name, name)
		}
		variables[name] = object{"value": value}
	}
	return nil
}

// setWorkspace fills in who deploys, and where to.
func (b *Bundle) setWorkspace() (err error) {
	user := b.options.User
	short, _, _ := strings.Cut(user, "@")
	short = strings.Trim(nonWord.ReplaceAllString(short, "_"), "_")
	workspace := merge(b.config["workspace"], object{"current_user": object{
		"userName": text(user), "short_name": text(short), "domain_friendly_name": text(strings.ReplaceAll(short, "_", "-")),
	}}, "").(object)
	b.config["workspace"] = workspace
	setDefaults(workspace, object{
		"host": text(b.options.URL), "root_path": text("~/.bundle/${bundle.name}/${bundle.target}"),
		"file_path": text("${workspace.root_path}/files"), "state_path": text("${workspace.root_path}/state"), "artifact_path": text("${workspace.root_path}/artifacts"),
	})
	if b.Name, err = b.resolveText("bundle", "name"); err != nil || b.Name == "" {
		return cmp.Or(err, errors.New("databricks.yml needs bundle.name"))
	}
	for _, folder := range []struct {
		key  string
		into *string
	}{{"root_path", &b.Root}, {"file_path", &b.filePath}, {"state_path", &b.statePath}} {
		path, err := b.resolveText("workspace", folder.key)
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			path = "/Users/" + user + "/" + rest
		}
		if err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "/Volumes/") {
			return cmp.Or(err, fmt.Errorf("workspace.%s must start with ~/ or /Workspace/", folder.key))
		}
		*folder.into = filepath.Join("/Workspace", strings.TrimPrefix(path, "/Workspace/"))
		workspace[folder.key] = text(*folder.into)
	}
	return b.checkHost()
}

var databricksHost = regexp.MustCompile(`\.(databricks\.com|azuredatabricks\.net)$`)

// checkHost keeps a target from going to the wrong server. A file never chooses the server, or it could send the token anywhere.
func (b *Bundle) checkHost() error {
	host, err := b.resolveText("workspace", "host")
	switch host = strings.TrimRight(host, "/"); {
	case err != nil || host == strings.TrimRight(b.options.URL, "/"):
		return err
	case databricksHost.MatchString(host):
		b.warn("workspace.host is %s, but the bundle goes to %s", host, b.options.URL)
		return nil
	}
	return fmt.Errorf("the target %s is for the server %s, but you are connected to %s", b.Target, host, b.options.URL)
}
