package standin_test

import (
	"testing"

	"remit/polarion/standin"
)

func TestAccessFollowsRoles(t *testing.T) {
	b := seeded(t, standin.Options{})
	for line, status := range map[string]int{
		"GET /metadata": 200, "GET $P": 200, "root GET /user": 200, "root GET /projects/NONE": 404,
		"GET /user": 403, "GET /projects": 403, "GET /projects/XX": 403, "GET /projects/NONE": 403,
		"POST /users": 403, "POST $P/enumerations": 403, "nobody GET /metadata": 401,
	} {
		b.do(line, "", status)
	}
}

func TestProjectRolesAreReplacedAcrossProjects(t *testing.T) {
	b := seeded(t, standin.Options{})
	b.do("root POST /users", many(resource("users", "'id':'new'", toAll("projectRoles", ref("projectroles", "PU/project_user")))), 201)
	b.do("new GET $P", "", 200)
	b.do("root PATCH /users/new", change("users", "new", "", toAll("projectRoles", ref("projectroles", "XX/project_user"))), 204)
	b.do("new GET $P", "", 403)
	b.do("new GET /projects/XX", "", 200)
}

func TestAnInheritedEnumerationMustBeCopied(t *testing.T) {
	b := seeded(t, standin.Options{})
	const path = "$P/enumerations/~/hyperlink-role/~"
	only := change("enumerations", "PU/~/hyperlink-role/~", "'options':[{'id':'only'}]")
	b.get(path+"?fields[enumerations]=@all", "ref_ext")
	b.do("root PATCH "+path, only, 404)
	b.do("root POST $P/enumerations", many(resource("enumerations", "'enumName':'hyperlink-role','options':[{'id':'first'}]")), 201)
	b.do("root PATCH "+path, only, 204)
	b.get(path+"?fields[enumerations]=@all", "'options':[{'id':'only'}]")
	b.do("root GET /projects/XX/enumerations/~/hyperlink-role/~?fields[enumerations]=@all", "", 200, "ref_ext")
	b.do("GET $P/enumerations/~/test-result/~", "", 404)
}

func TestNewFieldsShowUpInTheMetadata(t *testing.T) {
	b := seeded(t, standin.Options{})
	const fields = "'fields':[{'id':'chance','name':'Chance','type':{'kind':'enumeration','enumName':'probability'}}]"
	b.do("root PATCH $P/customfields/workitems/~", change("customfields", "PU/workitems/~", fields), 204)
	b.get("$P/actions/getFieldsMetadata?resourceType=workitems&targetType=testcase", "'chance':{'label':'Chance'", "testType", "testSteps", "!component")
	b.get("$W/fields/chance/actions/getAvailableOptions?type=unknown", "occasional")
	b.get("$W/PU-1/fields/status/actions/getAvailableOptions", "'name':'Approved','terminal':true")
	b.do("GET $W/fields/title/actions/getAvailableOptions", "", 404)
	b.do("PATCH $W/PU-3", edit("PU-3", "'chance':3"), 400)
}
