package standin

import "strings"

const (
	headingType  = "heading"
	testCaseType = "testcase"
)

var projectRoles = []string{"project_user", "project_assignable", "project_approver", "project_admin"}

// globalEnumerations are inherited by every project, and never change.
var globalEnumerations = byKey(
	enumerate("~/status/~", initial("open"), choice("in_progress"), terminal("done"), terminal("closed")),
	enumerate("~/resolution/~", choices("done", "fixed", "duplicate", "invalid", "wontfix")...),
	enumerate("~/severity/~", choice("blocker"), choice("critical"), choice("major"), initial("normal"), choice("minor")),
	enumerate("~/priority/~",
		option{ID: "90.0", Name: "Highest", MinValue: 80},
		option{ID: "70.0", Name: "High", MinValue: 60},
		option{ID: defaultPriority, Name: "Medium", MinValue: 40, Default: true},
		option{ID: "30.0", Name: "Low", MinValue: 20},
		option{ID: "10.0", Name: "Lowest"},
	),
	enumerate("~/hyperlink-role/~",
		option{ID: "ref_int", Name: "internal reference"},
		option{ID: "ref_ext", Name: "external reference"},
	),
	enumerate("~/workitem-link-role/~",
		option{ID: "parent", Name: "has parent", OppositeName: "is parent of", Parent: true},
		option{ID: "relates_to", Name: "relates to", OppositeName: "is related to"},
		option{ID: "refines", Name: "refines", OppositeName: "is refined by", LinkRules: []linkRule{
			{From: []string{"requirement", "userstory"}, To: []string{"requirement"}},
		}},
		option{ID: "verifies", Name: "verifies", OppositeName: "is verified by", LinkRules: []linkRule{
			{From: []string{testCaseType}, To: []string{"requirement", "risk", "userstory", "design"}},
		}},
		option{ID: "depends_on", Name: "depends on", OppositeName: "is depended on by"},
		option{ID: "implements", Name: "implements", OppositeName: "is implemented by", LinkRules: []linkRule{
			{From: []string{"task", "design"}, To: []string{"requirement", "userstory", "design"}},
		}},
	),
	enumerate("documents/document-status/~", initial("draft"), choice("in_review"), terminal("approved")),
	enumerate("testing/test-result/~", choices("passed", "failed", "blocked")...),
	enumerate("testing/testrun-type/~", initial("manual"), choice("automated")),
	enumerate("testing/testrun-status/~", initial("open"), choice("in_progress"), terminal("passed"), terminal("failed")),
)

// stockEnumerations are a new project's own, as from a template.
func stockEnumerations() map[string]*enumeration {
	reviewed := []option{
		initial("draft"), choice("in_review"), choice("reviewed"), choice("frozen"),
		terminal("approved"), terminal("rejected"), terminal("obsolete"),
	}
	return byKey(
		enumerate("~/workitem-type/~",
			choice("requirement"), option{ID: testCaseType, Name: "Test Case"}, choice("risk"), choice("task"), choice("issue"),
			option{ID: "userstory", Name: "User Story"}, choice("design"), option{ID: headingType, Name: "Heading", Hidden: true},
		),
		enumerate("~/status/requirement", reviewed...),
		enumerate("~/status/design", reviewed...),
		enumerate("~/status/testcase", reviewed...),
		enumerate("~/status/risk", initial("draft"), choice("analyzed"), choice("mitigated"), terminal("accepted"), terminal("obsolete")),
		enumerate("~/severity/requirement", choice("must_have"), initial("should_have"), choice("nice_to_have"), choice("will_not_have")),
		enumerate("~/requirement-kind/~", choices("functional", "performance", "safety", "usability", "regulatory")...),
		enumerate("~/verification-method/~", choices("test", "inspection", "analysis", "demonstration")...),
		enumerate("~/test-type/~", choices("manual", "automated")...),
		enumerate("~/probability/~", choices("improbable", "remote", "occasional", "probable", "frequent")...),
		enumerate("documents/document-type/~",
			initial("generic"), option{ID: "req_specification", Name: "Requirements Specification"},
			choice("test_specification"), choice("risk_analysis"), choice("design_specification"),
		),
	)
}

func stockFieldSets() map[string]*fieldSet {
	custom := func(id, name string, t fieldType) field { return field{ID: id, Name: name, Type: t} }
	sets := map[string]*fieldSet{}
	for target, fields := range map[string][]field{
		anyType: {custom("component", "Component", kind("string"))},
		"requirement": {
			custom("requirementKind", "Kind", enum(anyType, "requirement-kind")),
			custom("verificationMethods", "Verification Methods", listOf(enum(anyType, "verification-method"))),
			custom("rationale", "Rationale", kind(htmlText)),
			custom("safetyRelated", "Safety Related", kind("boolean")),
			custom("owner", "Owner", refTo("users")),
		},
		testCaseType: {
			custom("testType", "Test Type", enum(anyType, "test-type")),
			custom("preconditions", "Preconditions", kind("text")),
			custom("testData", "Test Data", structure("Table")),
		},
		"risk": {
			custom("hazard", "Hazard", kind("string")),
			custom("harm", "Harm", kind("text")),
			custom("probability", "Probability", enum(anyType, "probability")),
			custom("riskScore", "Risk Score", kind("integer")),
			custom("mitigation", "Mitigation", kind(htmlText)),
			custom("reviewDate", "Review Date", kind("date")),
		},
		"task":  {custom("effortHours", "Effort (hours)", kind("float"))},
		"issue": {custom("foundIn", "Found In", kind("string"))},
		"userstory": {
			custom("storyPoints", "Story Points", kind("integer")),
			custom("acceptanceCriteria", "Acceptance Criteria", kind(htmlText)),
		},
	} {
		sets["workitems/"+target] = &fieldSet{"workitems", target, fields}
	}
	return sets
}

func byKey(list ...*enumeration) map[string]*enumeration {
	m := map[string]*enumeration{}
	for _, e := range list {
		m[e.key()] = e
	}
	return m
}

func enumerate(key string, options ...option) *enumeration {
	parts := strings.Split(key, "/")
	return &enumeration{parts[0], parts[1], parts[2], options}
}

// titled makes a name from an id: "in_review" gives "In Review".
func titled(id string) string {
	words := strings.Split(id, "_")
	for i, w := range words {
		words[i] = strings.ToUpper(w[:1]) + w[1:]
	}
	return strings.Join(words, " ")
}

func choice(id string) option   { return option{ID: id, Name: titled(id)} }
func initial(id string) option  { return option{ID: id, Name: titled(id), Default: true} }
func terminal(id string) option { return option{ID: id, Name: titled(id), Terminal: true} }

func choices(ids ...string) []option {
	options := make([]option, len(ids))
	for i, id := range ids {
		options[i] = choice(id)
	}
	return options
}
