//go:build long

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tarn/tests/harness"
)

const repository = "../.."

// manualPage is a Markdown file, by its path in the repository.
type manualPage struct {
	path string
	// prose is the text outside the blocks.
	prose  string
	blocks []codeBlock
}

// codeBlock has as its use the word after its language, which CONTRIBUTING.md explains.
type codeBlock struct{ language, use, code string }

var fenced = regexp.MustCompile("(?ms)^```(\\w*) ?([^\n]*)\n(.*?)^```$")

func readPage(t *testing.T, path string) manualPage {
	content, err := os.ReadFile(filepath.Join(repository, path))
	harness.Must(t, err)
	page := manualPage{path: path, prose: fenced.ReplaceAllString(string(content), "")}
	for _, match := range fenced.FindAllStringSubmatch(string(content), -1) {
		page.blocks = append(page.blocks, codeBlock{match[1], match[2], match[3]})
	}
	return page
}

func readManual(t *testing.T) (pages []manualPage) {
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(repository, pattern))
		if err != nil || paths == nil {
			t.Fatal("no pages", pattern, err)
		}
		for _, path := range paths {
			pages = append(pages, readPage(t, strings.TrimPrefix(path, repository+"/")))
		}
	}
	return pages
}

// anchors are those that GitHub gives the headings.
func (p manualPage) anchors() (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(heading[1], "")), " ", "-"))
	}
	return anchors
}

func TestManualLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`) // an address elsewhere has a colon
	pages, indexed := readManual(t), map[string]bool{"docs/README.md": true}
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(page.prose, -1) {
			target, anchor := page.path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page.path), match[1])
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s: %v", page.path, err)
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s: %s has no heading #%s", page.path, target, anchor)
			}
			indexed[target] = indexed[target] || page.path == "docs/README.md"
		}
	}
	for _, page := range pages {
		if strings.HasPrefix(page.path, "docs/") && !indexed[page.path] {
			t.Errorf("docs/README.md does not list %s", page.path)
		}
	}
}
