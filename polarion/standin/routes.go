package standin

import "net/http"

type route struct {
	method string
	path   string
	access access
	serve  func(*call) (response, error)
}

const (
	get   = http.MethodGet
	post  = http.MethodPost
	patch = http.MethodPatch
	del   = http.MethodDelete

	inProject  = "/projects/{project}"
	inItem     = inProject + "/workitems/{item}"
	inSpace    = inProject + "/spaces/{space}"
	inDocument = inSpace + "/documents/{document}"
	inRun      = inProject + "/testruns/{run}"
	optionsOf  = "/fields/{field}/actions/getAvailableOptions"
)

var routes = []route{
	{get, "/metadata", anyone, (*call).getMetadata},
	{get, "/user", globalReader, (*call).getSelf},
	{get, "/users", globalReader, (*call).listUsers},
	{post, "/users", globalAdmin, (*call).createUsers},
	{get, "/users/{user}", globalReader, (*call).getUser},
	{patch, "/users/{user}", globalAdmin, (*call).patchUser},
	{post, "/users/{user}/actions/setLicense", globalAdmin, (*call).setLicence},
	{get, "/projects", globalReader, (*call).listProjects},
	{get, inProject, member, (*call).getProject},

	{get, inProject + "/enumerations", member, (*call).listEnumerations},
	{post, inProject + "/enumerations", projectAdmin, (*call).createEnumerations},
	{get, inProject + "/enumerations/{context}/{name}/{target}", member, (*call).getEnumeration},
	{patch, inProject + "/enumerations/{context}/{name}/{target}", projectAdmin, (*call).patchEnumeration},
	{post, inProject + "/customfields", projectAdmin, (*call).createFieldSets},
	{get, inProject + "/customfields/{resource}/{target}", configReader, (*call).getFieldSet},
	{patch, inProject + "/customfields/{resource}/{target}", projectAdmin, (*call).patchFieldSet},
	{get, inProject + "/actions/getFieldsMetadata", member, (*call).getFieldsOfType},
	{get, inProject + "/workitems" + optionsOf, member, (*call).listItemOptions},
	{get, inProject + "/documents" + optionsOf, member, (*call).listDocumentOptions},
	{get, inItem + optionsOf, member, (*call).listItemOptions},
	{get, inDocument + optionsOf, member, (*call).listDocumentOptions},

	{get, "/all/workitems", anyone, (*call).listItems},
	{get, inProject + "/workitems", member, (*call).listItems},
	{post, inProject + "/workitems", member, (*call).createItems},
	{patch, inProject + "/workitems", member, (*call).patchItems},
	{del, inProject + "/workitems", member, (*call).deleteItems},
	{get, inItem, member, (*call).getItem},
	{patch, inItem, member, (*call).patchItem},
	{get, inItem + "/relationships/{relationship}", member, (*call).getRelationship},
	{get, inItem + "/actions/getWorkflowActions", member, (*call).listActions},
	{post, inItem + "/actions/moveToDocument", member, (*call).moveToDocument},
	{post, inItem + "/actions/moveFromDocument", member, (*call).moveFromDocument},

	{get, inItem + "/linkedworkitems", member, (*call).listLinks},
	{post, inItem + "/linkedworkitems", member, (*call).createLinks},
	{del, inItem + "/linkedworkitems", member, (*call).deleteLinks},
	{get, inItem + "/linkedworkitems/{role}/{targetProject}/{target}", member, (*call).getLink},
	{patch, inItem + "/linkedworkitems/{role}/{targetProject}/{target}", member, (*call).patchLink},
	{del, inItem + "/linkedworkitems/{role}/{targetProject}/{target}", member, (*call).deleteLink},
	{get, inItem + "/backlinkedworkitems", member, (*call).listBacklinks},

	{get, inItem + "/approvals", member, (*call).listApprovals},
	{post, inItem + "/approvals", member, (*call).createApprovals},
	{get, inItem + "/approvals/{user}", member, (*call).getApproval},
	{patch, inItem + "/approvals/{user}", member, (*call).patchApproval},
	{del, inItem + "/approvals/{user}", member, (*call).deleteApproval},

	{get, inItem + "/teststeps", member, (*call).listSteps},
	{post, inItem + "/teststeps", member, (*call).createSteps},
	{patch, inItem + "/teststeps", member, (*call).patchSteps},
	{del, inItem + "/teststeps", member, (*call).deleteSteps},
	{get, inItem + "/teststeps/{index}", member, (*call).getStep},
	{patch, inItem + "/teststeps/{index}", member, (*call).patchStep},
	{del, inItem + "/teststeps/{index}", member, (*call).deleteStep},

	// A document's attachments, like the document, cannot be deleted.
	{del, inItem + "/attachments/{attachment}", member, (*call).deleteAttachment},

	{get, inProject + "/documents", member, (*call).listDocuments},
	{get, inSpace + "/documents", member, (*call).listDocuments},
	{post, inSpace + "/documents", member, (*call).createDocuments},
	{get, inDocument, member, (*call).getDocument},
	{patch, inDocument, member, (*call).patchDocument},
	{get, inDocument + "/parts", member, (*call).listParts},
	{post, inDocument + "/parts", member, (*call).createParts},
	{get, inDocument + "/parts/{part}", member, (*call).getPart},

	{get, inProject + "/testruns", member, (*call).listRuns},
	{post, inProject + "/testruns", member, (*call).createRuns},
	{get, inRun, member, (*call).getRun},
	{patch, inRun, member, (*call).patchRun},
	{get, inRun + "/testrecords", member, (*call).listTestRecords},
	{post, inRun + "/testrecords", member, (*call).createTestRecords},
	{get, inRun + "/testrecords/{caseProject}/{case}/{iteration}", member, (*call).getTestRecord},
}

// ownerRoutes are found below both an item and a document.
var ownerRoutes = []route{
	{get, "/comments", member, (*call).listComments},
	{post, "/comments", member, (*call).createComments},
	{get, "/comments/{comment}", member, (*call).getComment},
	{patch, "/comments/{comment}", member, (*call).patchComment},
	{get, "/attachments", member, (*call).listAttachments},
	{post, "/attachments", member, (*call).createAttachments},
	{get, "/attachments/{attachment}", member, (*call).getAttachment},
	{get, "/attachments/{attachment}/content", member, (*call).getAttachmentContent},
}

var routesFrom2606 = []route{
	{get, inItem + "/actions/getFieldsMetadata", member, (*call).getFieldsOfOwner},
	{get, inDocument + "/actions/getFieldsMetadata", member, (*call).getFieldsOfOwner},
	{post, inProject + "/workitems/actions/moveToDocument", member, (*call).moveGroupsToDocument},
	{del, inDocument + "/parts", member, (*call).deleteParts},
}

func (s *Server) routeREST() {
	endpoints := map[string]endpoint{}
	add := func(prefix string, routes []route) {
		for _, rt := range routes {
			path := restPrefix + prefix + rt.path
			if endpoints[path] == nil {
				endpoints[path] = endpoint{}
				s.mux.Handle(path, s.serveREST(endpoints[path]))
			}
			endpoints[path][rt.method] = rt
		}
	}
	add("", routes)
	add(inItem, ownerRoutes)
	add(inDocument, ownerRoutes)
	if s.opts.Version >= v2606 {
		add("", routesFrom2606)
	}
	s.mux.Handle("/polarion/rest/", s.serveREST(nil))
}
