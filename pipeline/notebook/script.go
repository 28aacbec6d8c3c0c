package notebook

import "strings"

// Script is a pipeline's source file as one text, in which a semicolon ends each cell and every line keeps its number. As in
// Databricks, magic commands stay comments there. It also returns those that are not Markdown, such as "python".
func Script(path string, content []byte) (script string, ignored []string, _ error) {
	text, err := Text(path, content)
	if err != nil {
		return "", nil, err
	}
	for _, cell := range cellBreak.Split(strings.TrimPrefix(text, Header), -1) {
		if found := magic.FindStringSubmatch(cell); found != nil && !strings.HasPrefix(found[1], "md") {
			ignored = append(ignored, found[1])
		}
	}
	return cellBreak.ReplaceAllString(text, ";"), ignored, nil
}
