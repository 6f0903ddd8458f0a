package policy

import (
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // so that a rule can name a zone on a host that has no zone files

	"github.com/open-policy-agent/opa/v1/ast"
)

// OPA's time builtins accept the zone "Local", and a rule can compute that
// name, so no check of the source would do. Remit keeps all its times in UTC.
func init() { time.Local = time.UTC }

// allowedBuiltins lists the builtins whose result depends on their operands
// alone. A name that ends in a dot stands for its family. A builtin that a
// later OPA adds outside these families stays out until someone has read it.
var allowedBuiltins = strings.Fields(`
	eq assign equal neq gt gte lt lte internal. print trace
	plus minus mul div rem abs ceil floor round bits. numbers.
	count sum product max min sort and or union intersection array. object. walk graph.
	concat contains endswith startswith format_int indexof indexof_n lower upper replace split sprintf
	substring trim trim_left trim_prefix trim_right trim_space trim_suffix strings. regex. glob.
	is_array is_boolean is_null is_number is_object is_set is_string type_name to_number
	base64. base64url. hex. urlquery. uri. units. semver. yaml.
	json.filter json.is_valid json.marshal json.marshal_with_options json.patch json.remove json.unmarshal
	crypto.md5 crypto.sha1 crypto.sha256
	net.cidr_contains net.cidr_contains_matches net.cidr_intersects net.cidr_is_valid net.cidr_merge
	time.add_date time.clock time.date time.diff time.format time.parse_duration_ns time.parse_ns
	time.parse_rfc3339_ns time.weekday
	rego.metadata.`)

// Capabilities says what a bundle may use. The caller must not change it.
var Capabilities = sync.OnceValue(func() *ast.Capabilities {
	c := ast.CapabilitiesForThisVersion()
	c.AllowNet = []string{}
	c.Builtins = slices.DeleteFunc(c.Builtins, func(b *ast.Builtin) bool {
		return b.Nondeterministic || !slices.ContainsFunc(allowedBuiltins, func(name string) bool {
			return b.Name == name || strings.HasSuffix(name, ".") && strings.HasPrefix(b.Name, name)
		})
	})
	return c
})
