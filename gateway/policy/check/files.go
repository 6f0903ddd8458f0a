package check

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"remit/gateway/policy"
)

// IsCases reports whether the file of a bundle at that path holds cases.
func IsCases(name string) bool {
	return strings.HasSuffix(name, "_cases.yaml") || strings.HasSuffix(name, "_cases.yml")
}

func isData(name string) bool {
	return slices.Contains([]string{"data.yaml", "data.yml", "data.json"}, path.Base(name))
}

// lintFiles finds the files, and parts of files, that OPA would pass over
// without a word or turn down without a clear one.
func lintFiles(files policy.Files) (problems []Problem) {
	for _, name := range files.Paths() {
		if message := lintFile(name, files[name]); message != "" {
			problems = append(problems, Problem{File: name, Message: message})
		}
	}
	return problems
}

func lintFile(name string, content []byte) (message string) {
	switch ext, advice := path.Ext(name), misnamed(name); {
	case advice != "":
		return "this file would be ignored; " + advice
	case ext == ".rego" && !utf8.Valid(content):
		return "save this file as UTF-8"
	case !isData(name):
		return ""
	case ext == ".json" && (!utf8.Valid(content) || bytes.HasPrefix(content, []byte("\ufeff"))):
		return "save this file as UTF-8 with no byte order mark"
	case path.Dir(name)+"/" == policy.SiteFolder:
		return lintSiteData(content)
	default:
		return ""
	}
}

func lintSiteData(content []byte) (message string) {
	var settings, more map[string]any
	stream := yaml.NewDecoder(bytes.NewReader(content))
	// Loading the bundle reports bad syntax. This is a repeated key, or no keys at all.
	if mistake, ok := errors.AsType[*yaml.TypeError](stream.Decode(&settings)); ok {
		return "expected each setting once, as name: value; " + mistake.Errors[0]
	}
	if stream.Decode(&more) == nil && len(more) > 0 {
		return "the settings after --- would be ignored; remove that line"
	}
	for _, heading := range []string{"site", "stock"} {
		if _, ok := settings[heading]; ok {
			return "the settings under " + heading + " would be ignored; put them at the top of the file"
		}
	}
	return ""
}

// misnamed lets a repository keep other YAML and JSON beside its bundle, but not in site/.
func misnamed(name string) (advice string) {
	meant := strings.TrimSuffix(strings.ToLower(name), ".txt")
	inSite := strings.HasPrefix(meant, policy.SiteFolder)
	switch {
	case isData(name) && inSite && !strings.HasPrefix(name, policy.SiteFolder):
		return "the folder's name is site, in lower case"
	case path.Ext(name) == ".rego", isData(name), IsCases(name):
		return ""
	case path.Ext(meant) == ".rego":
		return "the name of a file of rules ends in .rego"
	case strings.Contains(path.Base(meant), "case"):
		return "the name of a file of cases ends in _cases.yaml"
	case inSite, isData(meant):
		return "data is read only from data.yaml, and cases from files whose names end in _cases.yaml"
	default:
		return ""
	}
}
