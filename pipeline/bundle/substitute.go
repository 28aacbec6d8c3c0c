package bundle

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

const maxText = 1 << 20

var (
	substitution = regexp.MustCompile(`\$\{([A-Za-z][\w-]*(?:\.[\w-]+|\[\d+\])*)\}`)
	// idReference stays until its resource has been deployed.
	idReference = regexp.MustCompile(`\$\{resources\.(\w+\.[\w-]+)\.id\}`)
	gitFacts    = map[string][]string{
		"bundle.git.commit": {"rev-parse", "HEAD"}, "bundle.git.branch": {"branch", "--show-current"}, "bundle.git.origin_url": {"remote", "get-url", "origin"},
	}
)

// resolver replaces ${path} by what the configuration has there.
type resolver struct {
	*Bundle
	// pending are the paths that wait for this one.
	pending []string
	nodes   int
}

func (b *Bundle) substitute() error {
	resolved, err := (&resolver{Bundle: b}).resolve(b.config, "")
	b.config = objectAt(resolved)
	return err
}

func (b *Bundle) resolveAt(tree any, keys ...string) (any, error) {
	return (&resolver{Bundle: b}).resolve(at(tree, keys...), "")
}

func (b *Bundle) resolveText(keys ...string) (string, error) {
	resolved, err := b.resolveAt(b.config, keys...)
	return textOf(resolved), err
}

// resolve returns a copy of a tree, which stands under key in its parent.
func (r *resolver) resolve(tree any, key string) (_ any, err error) {
	if r.nodes++; r.nodes > maxNodes {
		return nil, fmt.Errorf("the substitutions make more than %d values", maxNodes)
	}
	switch tree := tree.(type) {
	case object:
		resolved := make(object, len(tree))
		for key, value := range tree {
			if resolved[key], err = r.resolve(value, key); err != nil {
				return nil, err
			}
		}
		return resolved, nil
	case []any:
		resolved := make([]any, len(tree))
		for i, value := range tree {
			if resolved[i], err = r.resolve(value, key); err != nil {
				return nil, err
			}
		}
		return resolved, nil
	case scalar:
		return r.resolveScalar(tree, key == "query_text")
	}
	return nil, nil
}

// resolveScalar leaves the names without a period in SQL, where they are the task's parameters.
func (r *resolver) resolveScalar(s scalar, isSQL bool) (_ any, err error) {
	var whole any
	written, size := s.text, 0
	s.text = substitution.ReplaceAllStringFunc(written, func(match string) string {
		var value any
		if err != nil || isSQL && !strings.Contains(match, ".") {
			return match
		}
		value, err = r.lookUp(match, s)
		inner, isScalar := value.(scalar)
		switch size += len(inner.text); {
		case err != nil:
		case size > maxText:
			err = s.errorf("the substitutions make a text of more than %d bytes", maxText)
		case match == written:
			whole, s.value = value, inner.value
		case !isScalar:
			err = s.errorf("%s is a list or a mapping, so it cannot be part of a text", match)
		}
		return inner.text
	})
	if _, isScalar := whole.(scalar); whole != nil && !isScalar {
		return whole, err
	}
	return s, err
}

func (r *resolver) lookUp(match string, in scalar) (any, error) {
	path := match[2 : len(match)-1]
	if slices.Contains(r.pending, path) {
		return nil, in.errorf("the substitutions go in a circle: %s → %s", strings.Join(r.pending, " → "), path)
	}
	r.pending = append(r.pending, path)
	defer func() { r.pending = r.pending[:len(r.pending)-1] }()
	keys := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) })
	if keys[0] == "var" && len(keys) > 1 {
		keys = slices.Concat([]string{"variables", keys[1], "value"}, keys[2:])
	}
	var found any = r.config
	for _, key := range keys {
		if s, isScalar := found.(scalar); isScalar { // it may stand for a list or a mapping
			var err error
			if found, err = r.resolveScalar(s, false); err != nil {
				return nil, err
			}
		}
		found = at(found, key)
	}
	switch ofResource := len(keys) == 4 && keys[0] == "resources" && at(r.config, keys[:3]...) != nil; {
	case found != nil:
		return r.resolve(found, "")
	case ofResource && keys[3] == "id":
		return text(match), nil
	case ofResource && keys[1] == volumes && keys[3] == "volume_path":
		return r.resolve(text(strings.ReplaceAll("/Volumes/${@.catalog_name}/${@.schema_name}/${@.name}", "@", strings.Join(keys[:3], "."))), "")
	case gitFacts[path] != nil:
		git := exec.CommandContext(context.Background(), "git", gitFacts[path]...)
		git.Dir = r.options.Dir
		fact, _ := git.Output()                                                                                  // outside a repository it is empty
		return text(regexp.MustCompile(`//[^/]*@`).ReplaceAllString(strings.TrimSpace(string(fact)), "//")), nil // without a URL's password
	}
	return nil, in.errorf("%s names nothing in the bundle", match)
}

// withIDs replaces the references to resources' ids.
func withIDs(tree any, id func(resource string) string) any {
	switch tree := tree.(type) {
	case object:
		replaced := make(object, len(tree))
		for key, value := range tree {
			replaced[key] = withIDs(value, id)
		}
		return replaced
	case []any:
		replaced := make([]any, len(tree))
		for i, value := range tree {
			replaced[i] = withIDs(value, id)
		}
		return replaced
	case scalar:
		tree.text = idReference.ReplaceAllStringFunc(tree.text, func(match string) string { return id(idReference.FindStringSubmatch(match)[1]) })
		return tree
	}
	return nil
}
