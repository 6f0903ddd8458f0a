package standin

const (
	defaultPriority    = "50.0"
	hyperlinkStructure = "Hyperlink"
)

func kind(k string) fieldType { return fieldType{Kind: k} }

func enum(context, name string) fieldType {
	return fieldType{Kind: "enumeration", EnumContext: context, EnumName: name}
}

func listOf(t fieldType) fieldType { return fieldType{Kind: "list", ItemType: &t} }

func structure(name string) fieldType { return fieldType{Kind: "structure", StructureName: name} }

func refTo(target string) fieldType {
	return fieldType{Kind: "relationship", Targets: []string{target}}
}

func refsTo(target string) fieldType {
	return fieldType{Kind: "relationship", Targets: []string{target}, Multi: true}
}

func writable(id, name string, t fieldType) field {
	return field{ID: id, Name: name, Type: t, builtIn: true}
}

// fixed is a field that a PATCH cannot change, though a POST may set some.
func fixed(id, name string, t fieldType) field {
	return field{ID: id, Name: name, Type: t, builtIn: true, readOnly: true}
}

// recordFields adds the fields that items, documents and test runs all have.
func recordFields(own ...field) []field {
	return append(own,
		writable("title", "Title", kind("string")),
		fixed("created", "Created", kind("date-time")),
		fixed("updated", "Updated", kind("date-time")),
		fixed("author", "Author", refTo("users")),
		fixed("project", "Project", refTo("projects")),
	)
}

var builtInFields = map[string][]field{
	"workitems": recordFields(
		fixed("id", "ID", kind("string")),
		fixed("type", "Type", enum(anyType, "workitem-type")),
		writable("status", "Status", enum(anyType, "status")),
		writable("resolution", "Resolution", enum(anyType, "resolution")),
		writable("severity", "Severity", enum(anyType, "severity")),
		writable("priority", "Priority", enum(anyType, "priority")),
		writable("description", "Description", kind(htmlText)),
		writable("hyperlinks", "Hyperlinks", listOf(structure(hyperlinkStructure))),
		writable("dueDate", "Due Date", kind("date")),
		writable("resolvedOn", "Resolved On", kind("date-time")),
		writable("initialEstimate", "Initial Estimate", kind("duration")),
		writable("remainingEstimate", "Remaining Estimate", kind("duration")),
		writable("timeSpent", "Time Spent", kind("duration")),
		fixed("plannedStart", "Planned Start", kind("date-time")),
		fixed("plannedEnd", "Planned End", kind("date-time")),
		fixed("outlineNumber", "Outline Number", kind("string")),
		writable("assignee", "Assignee(s)", refsTo("users")),
		writable("categories", "Categories", refsTo("categories")),
		writable("watches", "Watches", refsTo("users")),
		writable("votes", "Votes", refsTo("users")),
		fixed("module", "Document", refTo("documents")),
		fixed("comments", "Comments", refsTo("workitem_comments")),
		fixed("attachments", "Attachments", refsTo("workitem_attachments")),
		fixed("approvals", "Approvals", refsTo("workitem_approvals")),
		fixed("linkedWorkItems", "Linked Work Items", refsTo("linkedworkitems")),
		fixed("backlinkedWorkItems", "Backlinked Work Items", refsTo("linkedworkitems")),
	),
	"documents": recordFields(
		fixed("moduleName", "Name", kind("string")),
		fixed("moduleFolder", "Space", kind("string")),
		writable("type", "Type", enum("documents", "document-type")),
		writable("status", "Status", enum("documents", "document-status")),
		writable("homePageContent", "Content", kind(htmlText)),
		writable("usesOutlineNumbering", "Outline Numbering", kind("boolean")),
		writable("autoSuspect", "Auto-suspect", kind("boolean")),
		fixed("structureLinkRole", "Structure Link Role", enum(anyType, "workitem-link-role")),
		fixed("updatedBy", "Updated By", refTo("users")),
	),
	"testruns": recordFields(
		fixed("id", "ID", kind("string")),
		writable("type", "Type", enum("testing", "testrun-type")),
		writable("status", "Status", enum("testing", "testrun-status")),
		writable("homePageContent", "Report", kind(htmlText)),
		writable("finishedOn", "Finished On", kind("date-time")),
		writable("groupId", "Group ID", kind("string")),
		writable("query", "Query", kind("string")),
		writable("selectTestCasesBy", "Select Test Cases", kind("string")),
		writable("isTemplate", "Template", kind("boolean")),
		writable("keepInHistory", "Keep in History", kind("boolean")),
	),
}

// stepsField belongs to test cases only.
var stepsField = fixed("testSteps", "Test Steps", refsTo("teststeps"))
