package frame

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"time"
)

const assetPrefix = "/assets/"

// assets holds files under names that change with their content, so a browser may keep them for good.
type assets map[string][]byte

// linked is the addresses of the assets that a page loads.
type linked []string

func (a assets) add(files fs.FS) (added linked) {
	names, _ := fs.Glob(files, "assets/*") // the pattern is well formed
	for _, name := range names {
		content, err := fs.ReadFile(files, name)
		if err != nil {
			panic(err)
		}
		sum := sha256.Sum256(content)
		name = fmt.Sprintf("%x-%s", sum[:6], path.Base(name))
		a[name], added = content, append(added, assetPrefix+name)
	}
	return added
}

func (l linked) with(more linked) linked {
	return slices.Concat(l, slices.DeleteFunc(more, func(name string) bool { return slices.Contains(l, name) }))
}

// Of returns those with an extension.
func (l linked) Of(extension string) linked {
	return slices.DeleteFunc(slices.Clone(l), func(name string) bool { return path.Ext(name) != extension })
}

func (a assets) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, ok := a[r.PathValue("name")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, r.PathValue("name"), time.Time{}, bytes.NewReader(content))
}
