package servertest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"remit/gateway/policy"
)

// StockWithExample is [StockWith] and one file of rules from docs/examples/site.
func StockWithExample(t testing.TB, name, settings string) policy.Files {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	files := StockWith(t, settings)
	files[policy.SiteFolder+name] = Must(os.ReadFile(filepath.Join(filepath.Dir(here), "../../../docs/examples/site", name)))(t)
	return files
}
